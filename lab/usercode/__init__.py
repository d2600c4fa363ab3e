"""A user's own code: what it is written against, and running it. None of it imports Numba, which is slow."""

"""A model that the user has written, run and bred."""

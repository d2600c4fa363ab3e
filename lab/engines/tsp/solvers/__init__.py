"""The ways of finding a tour."""

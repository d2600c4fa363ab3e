"""Searching a function for its best value."""

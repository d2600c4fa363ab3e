"""Lessons: scenes in order, their file, and their web page."""

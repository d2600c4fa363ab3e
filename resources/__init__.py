"""Presets, lessons and built-in data."""

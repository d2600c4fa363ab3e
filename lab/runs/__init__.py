"""Driving any engine."""

"""Ants that look for food."""

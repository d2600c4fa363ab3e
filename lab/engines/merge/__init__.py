"""Merge physics: one universe, or a multiverse bred by hand."""

"""The Art tab."""

"""Breeding by hand, for anything that has genes, a start, a step and a picture."""

"""The Game of Life tab."""

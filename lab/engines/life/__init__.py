"""The Game of Life and its relatives."""

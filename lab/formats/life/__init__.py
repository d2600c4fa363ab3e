"""Rules and patterns of the Game of Life and its relatives."""

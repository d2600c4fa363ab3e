"""Making, presenting and recording decks."""

"""Wolfram's 256 automata on a row of bits."""

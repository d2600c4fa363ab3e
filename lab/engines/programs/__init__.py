"""Evolving programs: formulas, the Santa Fe ant and trading rules."""

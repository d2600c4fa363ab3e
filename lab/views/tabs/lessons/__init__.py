"""The lessons on the genetic algorithm."""

"""The dialog that shows a table as it was read, for Training, Formulas, TSP and Trading."""

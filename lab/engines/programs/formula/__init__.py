"""Finding a formula for data."""

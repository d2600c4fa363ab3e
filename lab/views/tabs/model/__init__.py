"""The user's own model, run and bred."""

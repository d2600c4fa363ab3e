"""The `nature-lab` command."""

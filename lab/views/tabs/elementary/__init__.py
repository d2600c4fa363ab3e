"""The Elementary CA tab."""

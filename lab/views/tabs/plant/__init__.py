"""The Plant box tab."""

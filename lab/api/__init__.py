"""The Python API. What `lab` exports from here is covered by the promise that documented programs keep working."""

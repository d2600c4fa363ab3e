"""The TSP tab."""

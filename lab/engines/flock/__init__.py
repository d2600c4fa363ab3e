"""Reynolds's boids on a torus."""

"""Training an RBF network."""

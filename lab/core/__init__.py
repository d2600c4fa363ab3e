"""What every layer stands on: settings, state, kernels, threads and random streams."""

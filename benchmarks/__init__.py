"""Speed and acceptance runs: `python -m benchmarks --help`."""

"""crosslingo against its baselines, on the same real data: `python -m benchmarks`."""

"""Translation backends, their cache, the checks on their output, and quality metrics."""

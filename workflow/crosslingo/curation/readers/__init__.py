"""Readers that extract numbered examples from each source format."""

"""The forward pass of a sequence classifier, and the check of its fast path."""

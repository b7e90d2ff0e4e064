"""Every table of a study, computed from the store."""

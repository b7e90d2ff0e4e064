"""From a study to its specs, offline."""

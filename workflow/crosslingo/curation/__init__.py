"""From the pages of a grammar to a sheet of labelled sentences for a person to review."""

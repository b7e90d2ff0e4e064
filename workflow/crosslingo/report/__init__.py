"""Figures, findings and the page, made from a study's tables alone."""

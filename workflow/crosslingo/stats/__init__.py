"""Metrics, confidence intervals and hypothesis tests."""

"""The study file's schema. Docstrings here are the reference page and the JSON Schema."""

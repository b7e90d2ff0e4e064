"""A spec holds every input of one stored result. Its hash names the result's directory.

Raise a stage's `version` whenever its output changes: its pinned test detects this. That also
refreshes the stage's cache and every result that depends on it.
"""

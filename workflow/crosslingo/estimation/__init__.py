"""The time, memory and disk that a study will take on this machine, from a few timed steps."""

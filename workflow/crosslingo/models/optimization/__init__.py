"""Optimizer steps: the weights, their gradients and AdamW's state."""

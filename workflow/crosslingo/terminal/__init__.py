"""What a run prints: its jobs, their progress, failures and the closing summary."""

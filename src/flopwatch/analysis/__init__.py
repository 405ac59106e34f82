"""Find what changed in a history, and why."""

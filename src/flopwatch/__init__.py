"""A continuous performance tracker for array operations on CPUs and GPUs."""

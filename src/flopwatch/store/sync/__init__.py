"""Share results between runners through a git branch."""

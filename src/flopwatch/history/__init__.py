"""Read, write and merge asv results and the run log."""

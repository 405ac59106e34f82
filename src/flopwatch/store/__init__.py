"""The run log, asv's files, the reader and the results branch."""

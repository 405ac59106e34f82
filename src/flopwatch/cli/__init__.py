"""The command line: argument parsing, and no logic."""

"""One module per command, each with a `command` function named after its file."""

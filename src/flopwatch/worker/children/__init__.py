"""Goes on the path of a traced case's child processes."""

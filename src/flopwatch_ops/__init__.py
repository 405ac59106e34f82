"""The operations that the built-in suite times, one module per library."""

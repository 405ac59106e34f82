"""Time benchmark cases in supervised worker processes."""

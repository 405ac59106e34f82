"""What a suite derives from, and the check of its results."""

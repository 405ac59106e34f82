"""The only code that knows asv's internals."""

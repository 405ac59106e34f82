"""flopwatch measured beside its peers. Run a module with `python -m evaluation.NAME`."""

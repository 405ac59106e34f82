"""Cases of the built-in suite as plain asv benchmarks, under the same names."""

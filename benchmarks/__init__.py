"""The built-in suite. It owns inputs, work counts, references and tolerances."""

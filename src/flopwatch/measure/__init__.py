"""The host's side of measuring: processes, the loop and its schedule."""

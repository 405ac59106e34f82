"""Build the static site. Python computes, and the scripts in static/ draw."""

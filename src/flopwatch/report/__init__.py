"""Turn results into tables, plots, Markdown and JSON."""

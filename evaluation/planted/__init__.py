"""A plain asv suite of 40 cases. The commit under test says how much work each one does."""

"""CPM-MultiAgent: each turn is appraised, and changes its speaker's emotions."""

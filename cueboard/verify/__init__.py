"""Checking a stored answer against the signal, and saying which component was at fault."""

"""Which cueboard this is."""

VERSION = "0.2.0"
DECISION_RULES = 3
"""Raise it when the same inputs and settings get other answers, so that no run mixes the two."""

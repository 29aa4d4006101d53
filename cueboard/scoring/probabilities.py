"""Probabilities by label."""

from collections.abc import Mapping

from cueboard.core.labels import NEUTRAL
from cueboard.scoring.lexicon import family_of

Probabilities = dict[str, float]


def likeliest(shares: Probabilities) -> str:
    return max(shares, key=shares.__getitem__)


def scaled_to_one(shares: Mapping[str, float]) -> Probabilities:
    total = sum(shares.values())
    return {label: share / total for label, share in shares.items()} if total else {}


def rounded(shares: Probabilities) -> Probabilities:
    return {label: float(f"{share:.4g}") for label, share in shares.items()}


def unless_blank(shares: Probabilities, discount: float) -> float:
    """Plain words do not contradict an angry voice, so a source that found little counts less."""
    return 1 - discount * sum(share for one, share in shares.items() if family_of(one) == NEUTRAL)

"""Probabilities by label."""

from collections.abc import Mapping

Probabilities = dict[str, float]


def likeliest(odds: Probabilities) -> str:
    return max(odds, key=odds.__getitem__)


def scaled_to_one(shares: Mapping[str, float]) -> Probabilities:
    total = sum(shares.values())
    return {label: share / total for label, share in shares.items()} if total else {}


def rounded(odds: Probabilities) -> Probabilities:
    return {label: float(f"{share:.4g}") for label, share in odds.items()}

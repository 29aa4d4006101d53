"""The parts that a language model plays. A source that asks a model declares its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    name: str
    """Its key in the `roles` setting."""
    sees: bool = False
    writes: bool = False
    """Free writing is beyond the smallest backbone, so it has a default model of its own."""


CRITIC = Role("critic")
BASELINE = Role("baseline", sees=True)
VERIFIER = Role("verifier")
PATCHER = Role("patcher", writes=True)
TRACKER = Role("tracker", writes=True)
COUNCIL = Role("council", writes=True)

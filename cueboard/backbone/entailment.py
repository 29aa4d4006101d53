"""What an entailment scorer does: say whether a claim follows from a premise."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from cueboard.core.records import ModelUsed

THRESHOLD = 0.5


Pair = tuple[str, str]  # a premise, and a claim


class Support(NamedTuple):
    entailed: float
    contradicted: float


class Scorer(Protocol):
    used: ModelUsed

    async def score(self, pairs: Sequence[Pair]) -> list[Support]: ...

"""What it means for an answer to be right. Scores and confidence both mean this."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from cueboard.scoring.labels import normalise
from cueboard.scoring.lexicon import family_of
from cueboard.scoring.wheels import Wheels

Matching = Literal["exact", "lexicon", "wheels"]


@dataclass(frozen=True)
class Judge:
    closed: bool
    wheels: Wheels | None = None
    apart: frozenset[str] = frozenset()
    """Labels that are never each other's synonyms, as a gold set's `calm` and `neutral`."""

    @property
    def matching(self) -> Matching:
        return "exact" if self.closed else "wheels" if self.wheels else "lexicon"

    def same(self, one: str, other: str) -> bool:
        if normalise(one) == normalise(other):
            return True
        if self.closed or {normalise(one), normalise(other)} <= self.apart:
            return False
        if self.wheels is None:
            return family_of(one) == family_of(other)
        pairs = zip(self.wheels.groups(one), self.wheels.groups(other), strict=True)
        agree = [first == second for first, second in pairs if first and second]
        return 2 * sum(agree) > len(agree)

    def matched(self, first: str, gold: Iterable[str]) -> str | None:
        """The gold label that makes a first label right, if one does."""
        return next((label for label in gold if self.same(first, label)), None)

    def class_of(self, label: str) -> str:
        """Its row in a confusion table."""
        if self.closed or normalise(label) in self.apart:
            return normalise(label)
        family = family_of(label)
        return min((one for one in self.apart if family_of(one) == family), default=family)

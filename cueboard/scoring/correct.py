"""What it means for an answer to be right. Scores and confidence both mean this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from cueboard.core.labels import normalise
from cueboard.scoring.lexicon import FAMILIES, family_of
from cueboard.scoring.wheels import Wheels

Matching = Literal["exact", "lexicon", "wheels"]


@dataclass(frozen=True)
class Judge:
    closed: bool
    wheels: Wheels | None = None
    apart: frozenset[str] = frozenset()
    """Labels that are never each other's synonyms, as a gold set's `calm` and `neutral`."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """A word of the lexicon for each word that it lacks."""
    nearest: Mapping[str, str] = field(default_factory=dict)
    """For a word whose family has several labels that are kept apart, the one that it means."""

    @property
    def matching(self) -> Matching:
        return "exact" if self.closed else "wheels" if self.wheels else "lexicon"

    def same(self, one: str, other: str) -> bool:
        if normalise(one) == normalise(other):
            return True
        if self.closed or {normalise(one), normalise(other)} <= self.apart:
            return False
        if self.wheels is None:
            return self.class_of(one) == self.class_of(other)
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
        if not (kin := self.kin_of(label)):
            return self._family(label)
        return self.nearest.get(normalise(label), kin[0])

    def kin_of(self, label: str) -> list[str]:
        """The labels of its family that are kept apart, the head word first."""
        return self._kin.get(self._family(label), [])

    def _family(self, label: str) -> str:
        return family_of(self.synonyms.get(normalise(label), label))

    @cached_property
    def _kin(self) -> dict[str, list[str]]:
        kin: dict[str, list[str]] = {}
        for label in sorted(self.apart, key=lambda one: (one not in FAMILIES, one)):
            kin.setdefault(self._family(label), []).append(label)
        return kin

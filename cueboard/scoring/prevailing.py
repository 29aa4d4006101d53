"""The label that comes first for the longest time, and the chance that it is right."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# In log-odds, for very many segments. scripts/tools/fit_long_confidence.py fits them.
_TIED, _UNANIMOUS = -1.3, 2.1
_INSTANT = 1e-3


class TimedLabel(NamedTuple):
    """A segment's first label."""

    label: str
    confidence: float
    seconds: float


@dataclass(frozen=True)
class Prevailing:
    seconds: dict[str, float]
    """For which each label came first, longest first."""
    sureness: float
    """The mean confidence, over time, of the segments that give the first label."""
    lead: float
    """Over the second label, as a share of all the time."""
    segments: float
    """Their effective number, in which a brief one beside long ones hardly counts."""

    @property
    def labels(self) -> tuple[str, ...]:
        longest = max(self.seconds.values())
        return tuple(label for label, time in self.seconds.items() if time >= longest / 2)

    @property
    def confidence(self) -> float:
        return round(self.chance(_TIED, _UNANIMOUS), 3)

    def chance(self, tied: float, unanimous: float) -> float:
        """A clear lead raises the segments' own odds, and a close contest lowers them.

        One voice in one room is misread alike throughout, so more segments soon stop adding.
        """
        shift = (tied + (unanimous - tied) * self.lead) * (1 - 1 / self.segments)
        raised = self.sureness * math.exp(shift)
        return raised / (raised + 1 - self.sureness)


def prevailing(readings: Sequence[TimedLabel], kind: Callable[[str], str]) -> Prevailing:
    """Labels of one `kind` count together, under the word of their longest segment."""
    seconds: dict[str, float] = defaultdict(float)
    sure_seconds: dict[str, float] = defaultdict(float)
    words: dict[str, str] = {}
    squares = 0.0
    for one in sorted(readings, key=lambda one: -one.seconds):
        word, length = words.setdefault(kind(one.label), one.label), max(one.seconds, _INSTANT)
        seconds[word] += length
        sure_seconds[word] += length * one.confidence
        squares += length**2
    ranked = sorted(seconds, key=lambda label: -seconds[label])
    first, second, *_ = *(seconds[label] for label in ranked), 0.0
    total = sum(seconds.values())
    return Prevailing(
        {label: round(seconds[label], 3) for label in ranked},
        sure_seconds[ranked[0]] / first,
        (first - second) / total,
        total**2 / squares,
    )

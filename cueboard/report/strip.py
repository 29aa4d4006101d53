"""A long recording's timeline as coloured bars, in a lane for each speaker."""

from collections import defaultdict
from dataclasses import dataclass

from cueboard.core.turns import speaker_key
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.scoring.lexicon import family_of

_COLOURED = ("angry", "disgusted", "fearful", "happy", "neutral", "sad", "surprised")
_TICKS = 4


@dataclass(frozen=True)
class Bar:
    entry: Prediction | Failure
    left: float
    width: float
    """Like `left`, in percent."""
    colour: str
    label: str


@dataclass(frozen=True)
class Strip:
    lanes: dict[str | None, list[Bar]]
    legend: dict[str, list[str]]
    """Each colour's labels."""
    ticks: list[float]


def strip(result: Prediction | Failure) -> Strip:
    start = result.start or 0.0
    length = (result.end or max(entry.end or 0.0 for entry in result.timeline)) - start
    lanes: dict[str | None, list[Bar]] = defaultdict(list)
    legend: dict[str, list[str]] = defaultdict(list)
    names: dict[str, str | None] = {}
    for entry in result.timeline:
        label = colour = "failed"
        if isinstance(entry, Prediction):
            label = entry.labels[0]
            colour = family_of(label) if family_of(label) in _COLOURED else "other"
        times = (entry.start or 0.0, entry.end or 0.0)
        left, right = (round(100 * (time - start) / length, 3) for time in times)
        lane = lanes[names.setdefault(speaker_key(entry.speaker), entry.speaker)]
        lane.append(Bar(entry, left, round(right - left, 3), colour, label))
        legend[colour] += [label] * (label not in legend[colour])
    ticks = [start + length * n / _TICKS for n in range(_TICKS + 1)]
    return Strip(dict(lanes), dict(legend), ticks)

"""Intervals from resampling. One speaker's clips are alike, so they are drawn together."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cueboard.core.turns import speaker_key, speakers_apart
from cueboard.scoring.metrics import Numbers, Scorer

_DRAWS = 1000
_AT_ONCE = 50


class Resampling:
    """Every call makes the same draws, so two systems' scores can be compared draw by draw."""

    def __init__(self, speakers: Sequence[str | None]) -> None:
        self.speakers = speakers_apart(speakers)
        units: dict[str | int, int] = {}
        self._unit_of = np.array(
            [
                units.setdefault(speaker if speaker and self.speakers else clip, len(units))
                for clip, speaker in enumerate(map(speaker_key, speakers))
            ]
        )
        self._units = len(units)

    def scores(self, scorers: Sequence[Scorer]) -> dict[str, Numbers]:
        """Each score on the clips as they are, and then on each draw."""
        rng, found = np.random.default_rng(0), defaultdict(list)
        for chunk in range(1 + _DRAWS // _AT_ONCE):
            counts = np.ones((1, self._units))
            if chunk:
                picks = rng.integers(self._units, size=(_AT_ONCE, self._units))
                counts = np.array([np.bincount(row, minlength=self._units) for row in picks], float)
            draws = counts[:, self._unit_of]
            for scorer in scorers:
                for name, values in scorer(draws).items():
                    found[name].append(values)
        return {name: np.concatenate(values) for name, values in found.items()}


def interval(scores: Numbers) -> tuple[float, float]:
    """The middle 95% of the draws. Resampling inflates the calibration error, so the interval is
    widened where needed to hold the score itself."""
    low, high = np.percentile(scores[1:], [2.5, 97.5])
    return float(min(low, scores[0])), float(max(high, scores[0]))

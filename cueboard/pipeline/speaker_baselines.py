"""Each speaker's mean voice in a run, under `--speaker-baseline`."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from cueboard.core.records import Floats
from cueboard.core.turns import speaker_key
from cueboard.index.entry import CLIPS_FOR_A_BASELINE


class SpeakerBaselines:
    def __init__(self) -> None:
        # Sums of 16-bit values are exact in 64 bits, so the clips' order cannot matter.
        self._sums: dict[str, NDArray[np.float64]] = {}
        self._counts: Counter[str] = Counter()
        self._names: dict[str, str] = {}

    def add(self, speaker: str, voice: Floats) -> None:
        key = speaker_key(speaker)
        self._sums[key] = voice.astype(np.float64) + self._sums.get(key, 0.0)
        self._counts[key] += 1
        self._names.setdefault(key, speaker)

    def of(self, speaker: str | None) -> Floats | None:
        if not (key := speaker_key(speaker)) or self._counts[key] < CLIPS_FOR_A_BASELINE:
            return None
        return (self._sums[key] / self._counts[key]).astype(np.float32)

    def too_brief(self) -> list[str]:
        """By their names as first written."""
        names = self._names.items()
        return [name for key, name in names if self._counts[key] < CLIPS_FOR_A_BASELINE]

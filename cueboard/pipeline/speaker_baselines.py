"""Each speaker's mean voice and usual delivery in a run, under `--speaker-baseline`."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cueboard.core.records import Floats
from cueboard.core.turns import speaker_key
from cueboard.index.entry import CLIPS_FOR_A_BASELINE
from cueboard.media.observations import Delivery, Usual
from cueboard.media.usual import usual_of


class Heard(NamedTuple):
    """Of a speaker, in one clip."""

    voices: list[Floats]
    deliveries: list[Delivery]


class Baseline(NamedTuple):
    voice: Floats
    usual: Usual | None


class SpeakerBaselines:
    def __init__(self) -> None:
        # Sums of 16-bit values are exact in 64 bits, so the clips' order cannot matter.
        self._sums: dict[str, NDArray[np.float64]] = {}
        self._counts: Counter[str] = Counter()
        self._names: dict[str, str] = {}
        self._deliveries = defaultdict[str, list[Delivery]](list)
        self._usual: dict[str, Usual | None] = {}

    def add(self, speaker: str, heard: Heard) -> None:
        key = speaker_key(speaker)
        for voice in heard.voices:
            self._sums[key] = voice.astype(np.float64) + self._sums.get(key, 0.0)
            self._counts[key] += 1
            self._names.setdefault(key, speaker)
        self._deliveries[key] += heard.deliveries
        self._usual.pop(key, None)

    def of(self, speaker: str | None) -> Baseline | None:
        if not (key := speaker_key(speaker)) or self._counts[key] < CLIPS_FOR_A_BASELINE:
            return None
        if key not in self._usual:
            self._usual[key] = usual_of(self._deliveries[key])
        return Baseline((self._sums[key] / self._counts[key]).astype(np.float32), self._usual[key])

    def too_brief(self) -> list[str]:
        """By their names as first written."""
        names = self._names.items()
        return [name for key, name in names if self._counts[key] < CLIPS_FOR_A_BASELINE]

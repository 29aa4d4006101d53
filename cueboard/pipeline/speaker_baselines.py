"""Each speaker's mean voice in a run, under `--speaker-baseline`."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from cueboard.index.entry import CLIPS_FOR_A_BASELINE
from cueboard.records import Floats


class SpeakerBaselines:
    def __init__(self) -> None:
        # Sums of 16-bit values are exact in 64 bits, so the clips' order cannot matter.
        self._sums: dict[str, NDArray[np.float64]] = {}
        self._counts: Counter[str] = Counter()

    def add(self, speaker: str, voice: Floats) -> None:
        self._sums[speaker] = voice.astype(np.float64) + self._sums.get(speaker, 0.0)
        self._counts[speaker] += 1

    def of(self, speaker: str | None) -> Floats | None:
        if speaker is None or self._counts[speaker] < CLIPS_FOR_A_BASELINE:
            return None
        return (self._sums[speaker] / self._counts[speaker]).astype(np.float32)

    def too_brief(self) -> list[str]:
        return [one for one, count in self._counts.items() if count < CLIPS_FOR_A_BASELINE]

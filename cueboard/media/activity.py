"""Where in a recording someone speaks."""

import os
import warnings

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from cueboard.core.concurrency import stop_if_cancelled
from cueboard.core.records import Floats
from cueboard.media.segments import LONGEST_SEGMENT, Stretch
from cueboard.media.sound import HELD_SAMPLES, RATE, Sound

LONGEST_STRETCH = 28.0  # with its margins, still inside Whisper's 30 s window
_MAX_GAIN = 10.0  # of a soft passage over the loudest
_HOP = 512  # the detector's
_LEAD_HOPS = 64  # heard again before each block, as the detector needs a moment to settle
_LEVEL_HOPS = 48


class SpeechFinder:
    def __init__(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or ONNX Runtime reports its use
        threads = torch.get_num_threads()
        import silero_vad

        torch.set_num_threads(threads)  # silero_vad sets it to 1 for the whole process
        with warnings.catch_warnings(action="ignore"):  # it loads through deprecated calls
            self._model = silero_vad.load_silero_vad(sequence=True)
        self._timestamps = silero_vad.get_speech_timestamps_from_probs

    def find(self, sound: Sound) -> list[Stretch]:
        """Levels count only against the loudest sample, so the recording's gain plays no part."""
        chances: list[float] = []
        firsts = range(0, sound.size, HELD_SAMPLES)
        loudest = max((np.abs(sound[n : n + HELD_SAMPLES]).max() for n in firsts), default=0)
        for first in firsts if loudest else ():
            stop_if_cancelled()
            lead = _LEAD_HOPS if first else 0
            block = sound[first - lead * _HOP : first + HELD_SAMPLES]
            gain = _gain(block, loudest, evenly=sound.size <= LONGEST_SEGMENT * RATE)
            chances += self._model.audio_forward(block * gain, RATE)[lead:].tolist()
        found = self._timestamps(
            chances,
            sampling_rate=RATE,
            audio_length_samples=sound.size,
            threshold=0.4,
            min_speech_duration_ms=120,
            min_silence_duration_ms=300,
            max_speech_duration_s=LONGEST_STRETCH,
            speech_pad_ms=60,
        )
        return [(part["start"] // 16 / 1000, part["end"] // 16 / 1000) for part in found]


def _gain(block: Floats, loudest: float, *, evenly: bool) -> Floats:
    """The detector misses soft speech at its recorded level, also beside a loud speaker."""
    peaks = np.maximum.reduceat(np.abs(block), np.arange(0, len(block), _HOP))
    if evenly:
        peaks[:] = peaks.max()
    gains = 0.9 / np.maximum(maximum_filter1d(peaks, _LEVEL_HOPS), loudest / _MAX_GAIN)
    return np.repeat(uniform_filter1d(gains, _LEVEL_HOPS // 2), _HOP)[: len(block)]

"""A segment's pitch and energy as SVG paths, in a box 1000 wide and 100 high."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cueboard.media.delivery import PITCH_HOP
from cueboard.media.observations import Speech
from cueboard.media.prosody import pitch_track
from cueboard.media.sound import RATE, Sound, excerpt

_WIDTH, _HEIGHT = 1000, 100
_MOST_LEVELS = 300
_HERTZ_STEP = 50


@dataclass(frozen=True)
class Plot:
    pitch: str
    low_pitch: int
    high_pitch: int
    energy: str
    high_energy: float


def plot(sound: Sound, start: float, end: float, speech: Sequence[Speech]) -> Plot | None:
    if not (samples := excerpt(sound, start, end)).size:
        return None
    parts = np.array_split(samples, min(_MOST_LEVELS, math.ceil(len(samples) / PITCH_HOP)))
    levels = np.array([np.sqrt(np.mean(part**2)) for part in parts])
    loudest = float(levels.max())
    across = (np.arange(len(levels)) + 0.5) / len(levels) * len(samples) / RATE / (end - start)
    outline = _line(across, levels / max(loudest, 1e-9)).replace("M", "L", 1)

    tracks = [(one.start, pitch_track(excerpt(sound, one.start, one.end))) for one in speech]
    voiced = [hertz for _, track in tracks for hertz in track[~np.isnan(track)].tolist()]
    low = _HERTZ_STEP * math.floor(min(voiced, default=100) / _HERTZ_STEP)
    high = _HERTZ_STEP * math.floor(max(voiced, default=200) / _HERTZ_STEP + 1)
    lines = (
        _line(
            (first - start + np.arange(len(track)) * PITCH_HOP / RATE) / (end - start),
            (track - low) / (high - low),
        )
        for first, track in tracks
    )
    return Plot("".join(lines), low, high, f"M0 {_HEIGHT}{outline}V{_HEIGHT}Z", loudest)


def _line(across: NDArray[np.floating], up: NDArray[np.floating]) -> str:
    """Both run from 0 to 1. The pen lifts where a value is missing."""
    steps, drawing = [], False
    for x, y in zip(across.tolist(), up.tolist(), strict=True):
        if not math.isnan(y):
            point = f"{x * _WIDTH:.1f} {(1 - y) * _HEIGHT:.1f}"
            steps.append(f"L{point}" if drawing else f"M{point}h0")  # so a lone point is a dot
        drawing = not math.isnan(y)
    return "".join(steps)

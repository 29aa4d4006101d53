"""How loud a clip is over time, which survives re-encoding; and whether two such curves agree."""

import base64
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cueboard.core.records import Doubles, Floats
from cueboard.media.sound import HELD_SAMPLES, RATE, Sound

_HOP = RATE // 100
OPENING_SECONDS = 6
_OPENING_HOPS = OPENING_SECONDS * RATE // _HOP
_MAX_SHIFT = 12  # hops; encoders add up to about 0.1 s of lead-in
FEWEST_SAMPLES = (4 * _MAX_SHIFT + 1) * _HOP

_OUTLINE_STEP = 4  # hops
_LOW_PASS = np.hanning(9).astype(np.float32)  # keeps what even a telephone does
_SMOOTHING = np.hanning(11)
_PART_HOPS = 60
_FAINT = 0.02  # of the peak; codecs drop what is fainter, or add noise to it
_FAINT_OPENING = 0.1
_SKETCH_SIZE = 30
_EDGE = 0.02


class _Likeness(NamedTuple):
    correlation: float
    gap: float


# Re-encodings of speech lie within these, and an actor's other takes outside them.
_SAME_OUTLINE = _Likeness(0.97, 0.2)
_SAME_CONTOUR = _Likeness(0.978, 0.35)  # it includes the hiss that a narrow codec removes


def pack_contour(sound: Sound) -> str:
    """The opening, with a byte for each hop."""
    power = _powers(sound[: _OPENING_HOPS * _HOP])
    return _packed(np.sqrt(np.convolve(power, [1, 1, 1], "same")))


def pack_outline(sound: Sound) -> str:
    """The whole, more coarsely. Square roots leave the bytes room for quiet parts."""
    blocks = (sound[n : n + HELD_SAMPLES] for n in range(0, len(sound), HELD_SAMPLES))
    power = np.concatenate([_powers(np.convolve(one, _LOW_PASS)[: len(one)]) for one in blocks])
    return _packed(np.sqrt(_smoothed(np.sqrt(power))[::_OUTLINE_STEP]))


def contours_agree(one: str, other: str) -> bool:
    return _agree(_contour(one), _contour(other), _SAME_CONTOUR)


def outlines_agree(one: str, other: str) -> bool:
    return _agree(_outline(one), _outline(other), _SAME_OUTLINE)


def opens_faintly(outline: str) -> bool:
    """Then its contour shows little but a codec's noise."""
    levels = _outline(outline)
    return bool(levels[:_OPENING_HOPS].max() < _FAINT_OPENING * levels.max())


def sketch_contour(packed: str) -> Floats:
    levels = _contour(packed)
    padded = np.pad(levels, (0, _OPENING_HOPS - len(levels)))
    return _of_length_one(padded.reshape(_SKETCH_SIZE, -1).mean(axis=1))


def sketch_outline(packed: str) -> Floats:
    """From where the sound sets in to where it dies away, so that a lead-in does not move it."""
    sums = np.cumsum(_outline(packed))
    first, last = np.searchsorted(sums, [_EDGE * sums[-1], (1 - _EDGE) * sums[-1]])
    cuts = np.interp(np.linspace(first, last, _SKETCH_SIZE + 1), np.arange(len(sums)), sums)
    coarse = np.sqrt(np.diff(cuts).clip(0))
    return _of_length_one(coarse - coarse.mean())


def _contour(packed: str) -> Doubles:
    return np.frombuffer(base64.b64decode(packed), np.uint8).astype(float)


def _outline(packed: str) -> Doubles:
    """With a level for each hop again."""
    levels = _contour(packed) ** 2
    steps = np.arange(len(levels) * _OUTLINE_STEP) / _OUTLINE_STEP
    return np.asarray(np.interp(steps, np.arange(len(levels)), levels))


def _agree(one: Doubles, other: Doubles, same: _Likeness) -> bool:
    """As a whole and in every part, since a loud jingle would outweigh whatever follows it."""
    length = min(len(one), len(other))
    middle = one[_MAX_SHIFT : length - _MAX_SHIFT]
    shifts = sliding_window_view(other[:length], len(middle))
    shifted = max(shifts, key=lambda levels: _correlation(middle, levels))
    return (
        _correlation(middle, shifted) > same.correlation and _worst_gap(middle, shifted) < same.gap
    )


def _powers(samples: Floats) -> Floats:
    hops = samples[: len(samples) // _HOP * _HOP].reshape(-1, _HOP)
    return np.asarray(np.mean(hops**2, axis=1))


def _smoothed(levels: NDArray[np.floating]) -> Doubles:
    return np.asarray(np.convolve(levels, _SMOOTHING, "same"), float)


def _packed(levels: Doubles) -> str:
    scaled = levels * (255 / levels.max()) if levels.any() else levels
    return base64.b64encode(scaled.astype(np.uint8).tobytes()).decode()


def _of_length_one(levels: Doubles) -> Floats:
    return np.asarray(levels / max(float(np.linalg.norm(levels)), 1e-9), np.float32)


def _correlation(one: Doubles, other: Doubles) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / max(np.linalg.norm(one) * np.linalg.norm(other), 1e-9))


def _worst_gap(one: Doubles, other: Doubles) -> float:
    """How far they are apart where they differ most, as a share of their level there."""
    one, other = _smoothed(one), _smoothed(other * (one.sum() / other.sum()))
    part = np.ones(min(_PART_HOPS, len(one)))
    gaps = np.convolve(np.abs(one - other), part, "valid")
    levels = np.convolve(np.maximum(one, other) + _FAINT * one.max(), part, "valid")
    return float(np.max(gaps / levels))

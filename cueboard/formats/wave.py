"""A user's array of samples as a WAV file."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cueboard.core.errors import ClipError, SetupError, first_line

_MOST_CHANNELS = 8
_RATES = range(1_000, 768_001)
_LOUDEST = 8  # mixing may pass full scale, but not by this much
_AS_IN_A_FILE = ("uint8", "int16", "int32")


def write_wave(path: Path, sound: ArrayLike, rate: int) -> None:
    """Floats have full scale at 1, and integers at their type's limit. Either axis may be time."""
    from scipy.io import wavfile  # slow to import

    try:
        samples = np.asarray(sound)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ClipError(f"`sound` is not an array of samples ({first_line(error)})") from error
    if rate not in _RATES:
        raise ClipError(f"`rate` is {rate!r}; give whole samples a second, such as 16000")
    if samples.dtype.kind == "f":
        samples = samples.astype(np.float32)
    elif samples.dtype.name not in _AS_IN_A_FILE:
        raise ClipError(f"`sound` holds {samples.dtype.name}; give floats from -1 to 1, or int16")
    if samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
        samples = samples.T
    if not (samples.size and samples.ndim in (1, 2) and samples[0].size <= _MOST_CHANNELS):
        wanted = f"samples, in up to {_MOST_CHANNELS} channels"
        raise ClipError(f"`sound` has the shape {np.shape(sound)}; give {wanted}")
    if not np.isfinite(samples).all():
        raise ClipError("`sound` holds values that are not finite")
    if samples.dtype.kind == "f" and (peak := np.abs(samples).max()) > _LOUDEST:
        raise ClipError(f"`sound` reaches {peak:g}, but floats have full scale at 1; divide them")
    try:
        wavfile.write(path, int(rate), samples)
    except OSError as error:
        raise SetupError(f"{path}: cannot be written ({first_line(error)})") from error

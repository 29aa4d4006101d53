"""Telling that two inputs are the same clip, whatever they are called."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cueboard.errors import ClipError, first_line
from cueboard.media.container import Recording
from cueboard.media.frames import Frame, sample_frames
from cueboard.media.sound import HELD_SAMPLES, RATE, Sound
from cueboard.records import Floats, Picture, Record, digest

_HOP = RATE // 100
_CONTOUR_HOPS = 600
_SKETCH_SIZE = 30
_MAX_SHIFT = 12  # hops; encoders add up to about 0.1 s of lead-in
_SAME_CONTOUR = 0.978  # re-encodings correlate above this, an actor's other takes below it


class Identity(Record):
    content: str
    """A hash of the decoded sound; without sound, of the pixels; else of the text in context."""
    seconds: float = 0.0
    contour: str = ""
    """Loudness over the first seconds of sound, which survives re-encoding."""

    def same_clip(self, other: "Identity") -> bool:
        if self.content == other.content:
            return True
        if not (self.contour and other.contour) or abs(self.seconds - other.seconds) > 0.25:
            return False
        return _best_correlation(self.contour, other.contour) > _SAME_CONTOUR

    def sketch(self) -> Floats:
        """A coarse contour of length 1, by which to find the few clips worth comparing."""
        levels = np.frombuffer(base64.b64decode(self.contour), np.uint8)
        coarse = np.pad(levels, (0, _CONTOUR_HOPS - len(levels))).reshape(_SKETCH_SIZE, -1).mean(1)
        return np.asarray(coarse / max(np.linalg.norm(coarse), 1e-9), np.float32)


def identify_text(text: str, context: str = "") -> Identity:
    return Identity(content=digest("text", text, context))


def identify_still(pixels: Picture) -> Identity:
    return Identity(content=digest(pixels))


def identify_media(recording: Recording, sound: Sound) -> Identity:
    if not sound.size:
        frames = sample_frames(recording, 0.0, min(recording.duration, 30.0))
        length = str(len(recording.frame_times))
        return Identity(content=digest(length, *(frame.pixels for frame in frames)))
    hops = min(len(sound) // _HOP, _CONTOUR_HOPS)
    power = np.mean(sound[: hops * _HOP].reshape(hops, _HOP) ** 2, axis=1)
    contour = b""
    if hops > 4 * _MAX_SHIFT and power.max() > 0:
        level = np.sqrt(np.convolve(power, [1, 1, 1], "same"))
        contour = (level * (255 / level.max())).astype(np.uint8).tobytes()
    blocks = [digest(sound[n : n + HELD_SAMPLES]) for n in range(0, len(sound), HELD_SAMPLES)]
    return Identity(
        content=digest(*blocks) if len(blocks) > 1 else blocks[0],
        seconds=round(len(sound) / RATE, 2),
        contour=base64.b64encode(contour).decode(),
    )


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise ClipError(f"the file cannot be read ({first_line(error)})") from error


def decoded_hash(sound: Floats, frames: Sequence[Frame]) -> str:
    return digest(sound, *(part for frame in frames for part in (str(frame.time), frame.pixels)))


def _best_correlation(first: str, second: str) -> float:
    one, other = (np.frombuffer(base64.b64decode(text), np.uint8) for text in (first, second))
    length = min(len(one), len(other))
    middle = one[_MAX_SHIFT : length - _MAX_SHIFT].astype(float)
    shifts = np.lib.stride_tricks.sliding_window_view(other[:length], len(middle)).astype(float)
    middle -= middle.mean()
    shifts -= shifts.mean(axis=1, keepdims=True)
    spread = np.linalg.norm(middle) * np.linalg.norm(shifts, axis=1)
    return float(np.max(shifts @ middle / np.maximum(spread, 1e-9)))

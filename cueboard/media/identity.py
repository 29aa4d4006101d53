"""Telling that two inputs are the same clip, whatever they are called."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import Field

from cueboard.core.errors import ClipError, first_line
from cueboard.core.records import Floats, Picture, Record, digest
from cueboard.media import loudness
from cueboard.media.container import Recording
from cueboard.media.frames import Frame, sample_frames
from cueboard.media.sound import HELD_SAMPLES, RATE, Sound

_SAME_SECONDS = 0.25
_SAMPLED_SECONDS = 30  # a video without sound is known by a few frames of each such part


class Identity(Record):
    content: str
    """A hash of the decoded sound; without sound, of the pixels; else of the text in context."""
    seconds: float = 0.0
    contour: str = ""
    """Loudness over the first 6 s of sound, which survives re-encoding."""
    outline: str = Field("", exclude_if=lambda outline: not outline)
    """Loudness over all of the sound. An index may have been stored without it."""

    def same_clip(self, other: Identity) -> bool:
        if self.content == other.content:
            return True
        if (
            not (self.contour and other.contour)
            or abs(self.seconds - other.seconds) > _SAME_SECONDS
        ):
            return False
        if self.outline and other.outline:
            # Two actors saying one line can share an outline, which is coarse.
            return loudness.outlines_agree(self.outline, other.outline) and (
                loudness.opens_faintly(self.outline)
                or loudness.contours_agree(self.contour, other.contour)
            )
        if self.contour == other.contour and self.seconds > loudness.OPENING_SECONDS:
            return False  # re-encoding would have changed the opening too, so the rest differs
        return loudness.contours_agree(self.contour, other.contour)

    def sketch(self) -> Floats:
        """A coarse contour of length 1, by which to find the few clips worth comparing."""
        if self.outline:
            return loudness.sketch_outline(self.outline)
        return loudness.sketch_contour(self.contour)

    def sketches_of_copies(self) -> list[Floats]:
        """A copy that was stored without its outline has only the opening's."""
        return [self.sketch(), loudness.sketch_contour(self.contour)] if self.contour else []


def identify_text(text: str, context: str = "") -> Identity:
    return Identity(content=digest("text", text, context))


def identify_still(pixels: Picture) -> Identity:
    return Identity(content=digest(pixels))


def identify_media(recording: Recording, sound: Sound) -> Identity:
    if not sound.size:
        return Identity(content=_of_blocks(_picture_hashes(recording)))
    long_enough = len(sound) >= loudness.FEWEST_SAMPLES
    blocks = [digest(sound[n : n + HELD_SAMPLES]) for n in range(0, len(sound), HELD_SAMPLES)]
    return Identity(
        content=_of_blocks(blocks),
        seconds=round(len(sound) / RATE, 2),
        contour=loudness.pack_contour(sound) if long_enough else "",
        outline=loudness.pack_outline(sound) if long_enough else "",
    )


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise ClipError(f"the file cannot be read ({first_line(error)})") from error


def decoded_hash(sound: Floats, frames: Sequence[Frame]) -> str:
    return digest(sound, *(part for frame in frames for part in (str(frame.time), frame.pixels)))


def _picture_hashes(recording: Recording) -> list[str]:
    times, hashes = recording.frame_times, []
    for part in np.unique(times.clip(0) // _SAMPLED_SECONDS).tolist() or [0]:
        start = part * _SAMPLED_SECONDS
        frames = sample_frames(recording, start, min(recording.duration, start + _SAMPLED_SECONDS))
        hashes.append(digest(str(len(times)), *(frame.pixels for frame in frames)))
    return hashes


def _of_blocks(hashes: Sequence[str]) -> str:
    return digest(*hashes) if len(hashes) > 1 else hashes[0]

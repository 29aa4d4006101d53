"""What was found in a segment before any agent looked at it, as stored with its answer."""

from typing import Literal

from cueboard.core.records import Record

Box = tuple[int, int, int, int]  # x, y, width, height
WhoseFace = Literal["speaker", "only_face", "unclear"]


class Prosody(Record):
    pitch_mean: float | None
    """Hz, over voiced frames; None for a whisper."""
    pitch_variance: float | None
    """Hz squared."""
    energy: float
    """RMS, with full scale at 1."""
    rate: float
    """Syllables a second, counted in the sound and so the same in any language."""
    pause_before: float
    """Seconds since the last speech, or since the file's start."""


class Speech(Record):
    start: float
    end: float
    prosody: Prosody


class MediaHashes(Record):
    """By these a later reader tells that it has the same recording, and decodes it alike."""

    file: str
    decoded: str
    """Of the segment's sound and sampled frames."""


class Shot(Record):
    """A sampled frame, and its faces from largest to smallest."""

    frame: int
    time: float
    faces: tuple[Box, ...]
    chosen: Box | None = None
    """The face of the person who is read, if this frame shows it."""

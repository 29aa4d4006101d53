"""What was found in a segment before any agent looked at it, as stored with its answer."""

from typing import Literal

from pydantic import Field

from cueboard.core.records import Record

Box = tuple[int, int, int, int]  # x, y, width, height
WhoseFace = Literal["speaker", "only_face", "unclear"]


class Delivery(Record):
    """What a voice cue rests on. Each is None where the sound does not show it clearly."""

    pitch: float | None = None
    """Hz, the middle of the frames whose harmonics confirm it."""
    effort: float | None = None
    """dB above 450 Hz less those below. It rises with vocal effort, and varies by microphone."""
    pitch_range: float | None = None
    """Semitones from the 10th percentile to the 90th."""
    ending: float | None = None
    """Semitones by which the pitch rises at the end."""
    pace: float | None = None
    """Syllables a second; it misses fewer of the quick ones than `Prosody.rate`."""
    stress: tuple[float, float] | None = None
    """When one syllable stands out from all others."""


class Usual(Record):
    """A speaker's median `Delivery`."""

    pitch: float
    effort: float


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
    delivery: Delivery = Field(Delivery(), exclude_if=lambda one: one == Delivery())
    usual: Usual | None = Field(None, exclude_if=lambda one: one is None)
    """Set in a long recording, and under `--speaker-baseline`."""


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
    """A frame, and its faces from largest to smallest.

    The evenly sampled frames come first, then any others in which an action peaks.
    """

    frame: int
    time: float
    faces: tuple[Box, ...]
    chosen: Box | None = None
    """The face of the person who is read, if this frame shows it."""


def is_same_place(one: Box, other: Box) -> bool:
    """Whether their intersection is at least half of their union."""
    width, height = (
        max(0, min(one[n] + one[n + 2], other[n] + other[n + 2]) - max(one[n], other[n]))
        for n in (0, 1)
    )
    return 3 * width * height >= one[2] * one[3] + other[2] * other[3] > 0

"""What an index holds about one labelled segment, and what a search returns."""

from pydantic import Field

from cueboard.core.records import Floats, Record
from cueboard.media.identity import Identity

Vectors = dict[str, Floats]  # by channel

FACES_A_SEGMENT = 3
PRECEDENTS_SHOWN = 5
CLIPS_FOR_A_BASELINE = 5


class Origin(Record):
    """What a labelled example is, and where it came from. No fit depends on it."""

    title: str | None = Field(None, exclude_if=lambda title: not title)
    """In words, where its name alone does not say."""
    text: str | None = Field(None, exclude_if=lambda text: not text)
    """The start of a row that has no recording."""
    path: str | None = Field(None, exclude_if=lambda path: not path)
    start: float | None = Field(None, exclude_if=lambda time: time is None)
    end: float | None = Field(None, exclude_if=lambda time: time is None)


class Entry(Origin):
    name: str
    labels: tuple[str, ...]
    description: str = ""
    speaker: str | None = None
    identity: Identity
    dialogue: str | None = None
    rank: int = 0
    """How many of its dialogue's turns come before it."""


class Precedent(Origin):
    id: str
    name: str
    labels: tuple[str, ...]
    description: str
    channel: str
    similarity: float
    agrees: bool | None = None
    """Whether it carries the answer's first label."""


class EncoderUsed(Record):
    name: str
    revision: str
    weights: str
    """A hash by which the same weights are known under another name or revision."""
    recipe: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """All else that its vectors depend on, so that a query is encoded as the entries were."""

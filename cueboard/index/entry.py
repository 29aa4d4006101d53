"""What an index holds about one labelled segment, and what a search returns."""

from pydantic import Field

from cueboard.core.records import Floats, Record
from cueboard.media.identity import Identity

Vectors = dict[str, Floats]  # by channel

FACES_A_SEGMENT = 3
CLIPS_FOR_A_BASELINE = 5


class Entry(Record):
    name: str
    labels: tuple[str, ...]
    description: str = ""
    speaker: str | None = None
    identity: Identity
    dialogue: str | None = None
    rank: int = 0
    """How many of its dialogue's turns come before it."""


class Precedent(Record):
    id: str
    name: str
    labels: tuple[str, ...]
    description: str
    channel: str
    similarity: float


class EncoderUsed(Record):
    name: str
    revision: str
    weights: str
    """A hash by which the same weights are known under another name or revision."""
    recipe: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """All else that its vectors depend on, so that a query is encoded as the entries were."""

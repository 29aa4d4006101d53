"""What an index says of itself."""

from cueboard.core.records import Record
from cueboard.index.entry import EncoderUsed


class ChannelSummary(Record):
    entries: int
    accuracy: float | None = None
    """Of this channel alone, on held-out clips. None for the paper's, which are not fitted."""
    constant: float | None = None
    """The accuracy of always giving the commonest label."""
    weight: float = 0.0
    blank_discount: float = 0.0
    """The share of its weight that it loses when it reads no emotion."""


class ContextSummary(Record):
    turns: int
    """How many with earlier turns it was fitted on."""
    gain: float
    """In nats a turn, on held-out dialogues."""


class IndexSummary(Record):
    hash: str
    entries: int
    speakers: int
    """How many were kept apart in cross-validation; 0 where only clips were."""
    channels: dict[str, ChannelSummary]
    accuracy: float | None
    """Of the channels together, on held-out clips."""
    prior: dict[str, float]
    """How often each label is expected, before any evidence."""
    label_breadth: float = 1.0
    """In effect, how many labels a clip has."""
    family_breadth: float = 1.0
    rarity_boost: float = 0.0
    """In a closed set, labels are ranked by their probability over their prior to this power."""
    encoders: dict[str, EncoderUsed]
    context: ContextSummary | None = None
    """None where earlier turns tell nothing, or there are none."""


def index_change(old: IndexSummary | None, new: IndexSummary) -> str:
    """In the manner of a diff."""
    return "".join(
        f"{sign}{name}: {own.entries} entries, weight {own.weight:.2f}\n"
        for sign, summary in (("-", old), ("+", new))
        for name, own in (summary.channels.items() if summary else ())
    )

"""All that a source may go by for one segment. It holds neither its name nor its gold label."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from cueboard.core.settings import RunSettings
from cueboard.core.turns import Turn
from cueboard.index.entry import Precedent
from cueboard.scoring.probabilities import Probabilities
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.board import Board
from cueboard.sources.source import Opinion

if TYPE_CHECKING:
    from cueboard.backbone.asker import Asker
    from cueboard.media.signals import Signals


class Voter(NamedTuple):
    """One of the nearest precedents. Its entry is unpacked only if it is shown."""

    number: int
    candidates: set[str]
    precedent: Callable[[str], Precedent]
    """Takes its id."""


@dataclass(frozen=True)
class Retrieved:
    """What the index makes of a segment."""

    prior: Probabilities
    breadth: float = 1.0
    precedents: tuple[Precedent, ...] = ()
    """By the paper's channels."""
    opinions: Mapping[str, Opinion] = field(default_factory=dict)
    """By the name of each space that has one."""
    nearness: float | None = None
    """0 to 1: how like the precedent the segment is, over the channels that count."""
    in_index: bool = False
    rarity_boost: float = 0.0
    carried: tuple[Turn, str] | None = None
    """The label that earlier turns do most for, and the turn that does most for it."""
    voters: Mapping[str, Sequence[Voter]] = field(default_factory=dict)
    """By the name of each source that searched, nearest first."""

    @property
    def nearest_labels(self) -> list[str]:
        """The commonest among each voting channel's nearest."""
        counts = (one.nearest for one in self.opinions.values() if one.nearest)
        return list(dict.fromkeys(max(own, key=own.__getitem__) for own in counts))


@dataclass(frozen=True)
class Context:
    signals: Signals
    retrieved: Retrieved
    vocabulary: Vocabulary
    asker: Asker
    settings: RunSettings
    board: Board = ()
    failed_votes: dict[str, str] = field(default_factory=dict)
    """Where a user's source notes why it has no vote."""

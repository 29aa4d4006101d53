"""All that a source may go by for one segment. It holds neither its name nor its gold label."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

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


@dataclass(frozen=True)
class Retrieved:
    """What the index makes of a segment."""

    prior: Probabilities
    breadth: float = 1.0
    precedents: tuple[Precedent, ...] = ()
    opinions: Mapping[str, Opinion] = field(default_factory=dict)
    """By the name of each space that has one."""
    nearness: float | None = None
    """0 to 1: how like the precedent the segment is, over the channels that count."""
    in_index: bool = False
    rarity_boost: float = 0.0
    carried: tuple[Turn, str] | None = None
    """The label that earlier turns do most for, and the turn that does most for it."""

    @property
    def trusted(self) -> tuple[Precedent, ...]:
        """Precedents that no reliable channel found are only shown; nothing rests on them."""
        return () if self.nearness is None else self.precedents


@dataclass(frozen=True)
class Context:
    signals: "Signals"
    retrieved: Retrieved
    vocabulary: Vocabulary
    asker: "Asker"
    settings: RunSettings
    board: Board = ()
    failed_votes: dict[str, str] = field(default_factory=dict)
    """Where a user's source notes why it has no vote."""

"""The protocol of a source of evidence: what it reads, claims, votes and checks.

Pooling, calibration, replay, blame, routing and the report know a source by this alone.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from cueboard.backbone.weights import PrecedentStatus, Weights
from cueboard.core.labels import normalise
from cueboard.core.records import Modality
from cueboard.core.roles import Role
from cueboard.index.channel import Channel
from cueboard.scoring.lexicon import as_adjective, family_of
from cueboard.scoring.probabilities import Probabilities
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.board import Board, Citation, Claim, by_agent
from cueboard.sources.witness import Fault, Refuted, Witness

if TYPE_CHECKING:
    from cueboard.media.signals import Signals
    from cueboard.sources.context import Context


@dataclass(frozen=True)
class Opinion:
    """A vote before it is weighted. `Vote` explains the fields."""

    probabilities: Probabilities
    support: float = 1.0
    usual: Probabilities | None = None
    words: Probabilities = field(default_factory=dict)
    claims: tuple[Claim, ...] = ()
    """Any that it can make only once it has voted."""
    neighbours: int = 0
    nearest: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """A label that a source favours, with what of its evidence does."""

    label: str
    vocabulary: Vocabulary
    claims: Sequence[Claim] = ()
    nearest: Mapping[str, int] = field(default_factory=dict)
    neighbours: int = 0
    chances: tuple[float, float] = (0.0, 0.0)
    """The label's probability here, and as precedent usually gives it."""
    doubted: bool = False
    """It was overruled, and hardly applies to this segment."""
    carried: Collection[str] | None = None
    """The labels that its precedent really carries, if it is precedent."""

    @property
    def word(self) -> str:
        return self.called(self.label)

    def called(self, label: str) -> str:
        """`upset` is "angry or sad", and `frustrated` is "angry" if angry examples stood for it."""
        words = (
            word if self.carried is None or normalise(word) in self.carried else family_of(word)
            for word in self.vocabulary.words_of(label)
        )
        return " or ".join(dict.fromkeys(map(as_adjective, words)))


@dataclass(frozen=True)
class Conditions:
    """What a source's weight depends on in one run."""

    models: Mapping[str, str]
    """The name of each role's model."""
    index: str | None
    """Its hash."""
    statuses: Mapping[str, PrecedentStatus]
    fitted: Mapping[str, float] = field(default_factory=dict)
    """The index's own weight for each of its spaces."""


class Source:
    """It does nothing until a subclass says so, and stands for a user's source in a stored run."""

    reads: Modality | None = None
    """None if it reads several signals, or none of the segment's own."""
    role: Role | None = None
    """Set if it asks a language model. Its prompt then takes repair's rules."""
    job: str = ""
    """What it does, as the writer of those rules is told."""
    channels: tuple[Channel, ...] = ()
    """What an index must encode for it."""
    letter = "S"
    """With which the ids of its claims begin."""
    cites: type[Citation] | None = None
    """Set if all its claims cite one kind of thing."""
    defects: ClassVar[Mapping[str, str]] = {}
    """What each defect that `check` finds means."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def component(self) -> str:
        """What is blamed when it misleads."""
        return self.name

    def claim(self, signals: Signals, cue: str, citation: Citation, **more: object) -> Claim:
        own = {"id": self.letter, "agent": self.name, "cue": cue, "reading": "", **more}
        return Claim.model_validate({"citation": citation, "hash": citation.hash(signals), **own})

    async def claims(self, context: Context) -> list[Claim]:
        return []

    async def vote(self, context: Context) -> Opinion | None:
        """Asked once every source's claims are on the board."""
        return None

    def behind(self, board: Board) -> list[Claim]:
        """The claims that its vote rests on."""
        return by_agent(board, self.name)

    def told(self, reading: Reading) -> str:
        """Why it favours a label, as a clause of the description."""
        return f"the source {self.name} reads it as {reading.word}"

    def check(self, claim: Claim, witness: Witness) -> Iterable[Fault]:
        """Holds one of its stored claims against the signal."""
        return ()

    def refuted(self, claim: Claim, witness: Witness) -> Iterable[Refuted]:
        """Of what the claim cites, measured afresh. Asked only if `check` found no fault."""
        return ()

    def measured_weight(self, weights: Weights, conditions: Conditions) -> float | None:
        return weights.sources.get(self.name)

    def presumed_weight(self, weights: Weights) -> float:
        return 1.0

    def keep_weight(
        self, weights: Weights, conditions: Conditions, fitted: float, alone: float
    ) -> None:
        """Notes what `calibrate` found: beside all other sources, and beside the models alone."""
        weights.sources[self.name] = fitted

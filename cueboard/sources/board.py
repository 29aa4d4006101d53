"""The evidence board: claims, each a cue, a reading and a citation."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field, model_validator

from cueboard.core.records import Modality, Record, digest
from cueboard.core.turns import TurnId
from cueboard.media.observations import Box, Prosody
from cueboard.scoring.lexicon import emotion_meant
from cueboard.scoring.probabilities import Probabilities

if TYPE_CHECKING:
    from cueboard.media.signals import Signals


class FrameCitation(Record):
    about: ClassVar[Modality] = "picture"
    frame: int
    time: float | None
    """None only under `paper`, where a model can cite a frame that does not exist."""
    box: Box | None

    def hash(self, signals: Signals) -> str | None:
        return None if self.time is None else digest(signals.frame(self.frame).pixels)


class SpanCitation(Record):
    about: ClassVar[Modality] = "sound"
    start: float
    end: float

    def hash(self, signals: Signals) -> str | None:
        samples = signals.opened.excerpt(self.start, self.end)
        return digest(samples) if samples.size else None


class QuoteCitation(Record):
    about: ClassVar[Modality] = "words"
    quote: str
    turn: TurnId | None = Field(None, exclude_if=lambda turn: turn is None)
    """Set if the words are an earlier turn's."""
    speaker: str | None = Field(None, exclude_if=lambda speaker: not speaker)
    start: float | None = Field(None, exclude_if=lambda time: time is None)
    end: float | None = Field(None, exclude_if=lambda time: time is None)
    """Where it was spoken; None if the clip has no sound, or is not where the words were said."""

    def hash(self, signals: Signals) -> str | None:
        said = self.quote in signals.transcript or self.turn is not None
        return digest(self.quote) if said else None


Citation = FrameCitation | SpanCitation | QuoteCitation


class ReportedProsody(Record):
    """The numbers a model says it read, under `paper`."""

    pitch_mean: float
    energy: float
    rate: float


class Claim(Record):
    id: str = ""
    agent: str
    cue: str
    reading: str
    label: str | None = None
    """The emotion that its reading names."""
    actions: tuple[str, ...] = ()
    """The names of what its cue says that a face does."""
    manner: tuple[str, ...] = Field((), exclude_if=lambda names: not names)
    """The names of what its cue says of a voice."""
    impression: str | None = Field(None, exclude_if=lambda text: not text)
    """What a model adds to the cue. It is not measured."""
    citation: Citation
    hash: str | None
    """Of the cited pixels, samples or words; None where the citation points at nothing."""
    prosody: Prosody | ReportedProsody | None = None
    odds: Probabilities | None = None
    question: str | None = None
    """The integrator's question, on the claim that answers it."""

    @property
    def about(self) -> Modality:
        return self.citation.about

    @property
    def cites_earlier_turn(self) -> bool:
        return isinstance(self.citation, QuoteCitation) and self.citation.turn is not None

    @property
    def measured(self) -> tuple[str, ...]:
        return (*self.actions, *self.manner)

    @property
    def in_words(self) -> str:
        impression = self.impression and f"the model's impression is that {self.impression}"
        return "; ".join(filter(None, (self.cue, impression, self.reading)))

    @model_validator(mode="before")
    @classmethod
    def _with_label(cls, given: Any) -> Any:
        """Version 0.1.0 stored only the reading."""
        if not isinstance(given, dict) or "label" in given:
            return given
        verb, _, named = str(given.get("reading")).partition(" ")
        return given | {"label": emotion_meant(named) if verb == "suggests" and named else None}


Board = tuple[Claim, ...]


def post(board: Board, claims: Iterable[Claim]) -> Board:
    """The board with the claims added, each numbered after the letter that it has for an id."""
    for claim in claims:
        number = sum(one.id[0] == claim.id[0] for one in board) + 1
        board += (claim.model_copy(update={"id": f"{claim.id[0]}{number}"}),)
    return board


def by_agent(board: Sequence[Claim], agent: str) -> list[Claim]:
    return [claim for claim in board if claim.agent == agent]


def strongest(board: Sequence[Claim], agent: str, label: str) -> Claim:
    """The agent's claim that gives the label its best probability."""
    return max(by_agent(board, agent), key=lambda claim: (claim.odds or {}).get(label, 0.0))


def citation_text(citation: Citation) -> str:
    if isinstance(citation, FrameCitation):
        when = "(no such frame)" if citation.time is None else f"at {citation.time:.2f} s"
        return f"frame {citation.frame} {when}"
    if isinstance(citation, SpanCitation):
        return f"{citation.start:.2f}-{citation.end:.2f} s"
    quoted = f'"{citation.quote}"' + (
        "" if citation.start is None else f" at {citation.start:.2f} s"
    )
    if citation.turn is None:
        return quoted
    return f"turn {citation.turn}, {citation.speaker or 'no speaker'}: {quoted}"


def claim_text(claim: Claim) -> str:
    where = citation_text(claim.citation)
    return f"{where}{', asked again' if claim.question else ''}: {claim.in_words}"

"""What is stored about a clip: an answer with its evidence, or a failure with its cause."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter

from cueboard.backbone.protocol import Malformed
from cueboard.core.clip import Clip
from cueboard.core.cost import Cost
from cueboard.core.records import Record
from cueboard.core.sentences import split_sentences
from cueboard.core.turns import Turn, TurnId
from cueboard.index.entry import Precedent
from cueboard.media.observations import MediaHashes, Shot, Speech, WhoseFace
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.board import Board, Claim, QuoteCitation


class Vote(Record):
    source: str
    odds: Probabilities
    """Its probability for each label."""
    weight: float
    """The source's reliability times its `support`."""
    support: float = 1.0
    """0 to 1: lower for a segment unlike the precedent, or where an agent found little."""
    usual: Probabilities | None = None
    """What precedent would say with no evidence. A model is taken to favour no option."""
    words: Probabilities = Field(default_factory=dict)
    """In an open vocabulary, its shares for the finer words within the families of `odds`."""
    claims: tuple[str, ...] = ()
    """The ids of the claims and precedents behind it."""
    neighbours: int = Field(0, exclude_if=lambda count: not count)
    """How many of the nearest precedents took part."""
    nearest: dict[str, int] = Field(default_factory=dict, exclude_if=lambda counts: not counts)
    """How many of those carry each label."""


class Sentence(Record):
    text: str
    cites: tuple[str, ...] = ()


def sentences_in(text: str, cites: Sequence[str] = ()) -> list[Sentence]:
    """Of a model that cites for its whole text, or not at all."""
    return [Sentence(text=sentence, cites=tuple(cites)) for sentence in split_sentences(text)]


class Conflict(Record):
    summary: str
    asked: str | None = None
    question: str | None = None


class Review(Record):
    verdict: Literal["passed", "revised", "unresolved", "unchecked"]
    objection: str | None = None
    first_draft: str | None = None


class Answer(Record):
    """What a method makes of one segment."""

    labels: tuple[str, ...]
    confidence: float
    description: str
    sentences: tuple[Sentence, ...] = ()
    """Joined by spaces, they make the description. Version 0.1.0 stored none."""
    citations: tuple[str, ...] = ()
    board: Board = ()
    precedents: tuple[Precedent, ...] = ()
    votes: tuple[Vote, ...] = ()
    prior: Probabilities = Field(default_factory=dict)
    """Each candidate's share before the votes."""
    breadth: float = 1.0
    """In effect, how many labels such a clip has."""
    rarity_boost: float = 0.0
    weak_evidence: bool = False
    in_index: bool = False
    conflict: Conflict | None = None
    review: Review | None = None
    reasoning: str | None = None
    failed_votes: dict[str, str] = Field(default_factory=dict, exclude_if=lambda own: not own)
    """Why each of a user's sources that went wrong has no vote."""

    def saying(self, sentences: Sequence[Sentence], **more: object) -> Self:
        told = {
            "description": " ".join(sentence.text for sentence in sentences),
            "sentences": tuple(sentences),
            "citations": tuple(dict.fromkeys(key for one in sentences for key in one.cites)),
        }
        return self.model_copy(update=told | more)

    @property
    def quotes(self) -> list[str]:
        """Of its own words."""
        own = (claim.citation for claim in self.board if not claim.cites_earlier_turn)
        return [cited.quote for cited in own if isinstance(cited, QuoteCitation)]

    @property
    def evidence(self) -> dict[str, Claim | Precedent]:
        """All that a description can cite, by id."""
        return {claim.id: claim for claim in self.board} | {one.id: one for one in self.precedents}


class Speaker(Record):
    """One speaker's part in a long recording."""

    name: str
    labels: tuple[str, ...]
    confidence: float
    utterances: int
    seconds: dict[str, float]
    """For which each label came first, longest first."""


class _Named(Record):
    name: str
    status: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None
    dialogue: str | None = Field(None, exclude_if=lambda name: not name)
    turn: TurnId | None = Field(None, exclude_if=lambda turn: turn is None)


class Prediction(Answer, _Named):
    status: Literal["ok"] = "ok"
    transcript: str
    unsure_words: str = Field("", exclude_if=lambda words: not words)
    """What the transcriber guessed, if it was too unsure. Nothing rests on it."""
    earlier: tuple[Turn, ...] = Field((), exclude_if=lambda turns: not turns)
    """The turns that it was read after."""
    path: str | None = None
    media: MediaHashes | None = None
    subtitles: str | None = Field(None, exclude_if=lambda name: not name)
    """The name of the file that gave the words."""
    frames: tuple[Shot, ...] = ()
    whose_face: WhoseFace | None = None
    speech: tuple[Speech, ...] = ()
    malformed: tuple[Malformed, ...] = ()
    cost: dict[str, Cost] = Field(default_factory=dict)
    timeline: tuple[Result, ...] = Field((), exclude_if=lambda entries: not entries)
    speakers: tuple[Speaker, ...] = Field((), exclude_if=lambda entries: not entries)
    error: str | None = Field(None, exclude_if=lambda error: not error)
    """Which segments of its timeline failed, and why. The answer is from the rest."""

    @property
    def is_whole(self) -> bool:
        """If not, repeating the run reads what it lacks again."""
        return not (self.failures or self.failed_votes)

    @property
    def failures(self) -> list[Failure]:
        return [one for one in self.timeline if isinstance(one, Failure)]

    @property
    def answers(self) -> list[Prediction]:
        """One for each segment that was read."""
        return [one for one in self.timeline or [self] if isinstance(one, Prediction)]


class Failure(_Named):
    status: Literal["failed"] = "failed"
    error: str
    retry: bool = Field(False, exclude_if=lambda retry: not retry)
    """True if the clip is not at fault: it was not read yet, or a model or cueboard failed."""
    malformed: tuple[Malformed, ...] = ()
    cost: dict[str, Cost] = Field(default_factory=dict)
    timeline: tuple[Result, ...] = Field((), exclude_if=lambda entries: not entries)

    @classmethod
    def of(cls, clip: Clip, error: str, *, retry: bool = False) -> Failure:
        known = ("start", "end", "speaker", "dialogue", "turn")
        place = {field: getattr(clip, field) for field in known}
        return cls.model_validate({"name": clip.name, "error": error, "retry": retry, **place})

    @property
    def answers(self) -> list[Prediction]:
        return [one for one in self.timeline if isinstance(one, Prediction)]


Result = Annotated[Prediction | Failure, Field(discriminator="status")]
Prediction.model_rebuild()
Failure.model_rebuild()
RESULT: TypeAdapter[Prediction | Failure] = TypeAdapter(Result)

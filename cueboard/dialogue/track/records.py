"""What is stored about a turn."""

from typing import Literal

from pydantic import Field

from cueboard.backbone.protocol import Malformed
from cueboard.core.cost import Cost
from cueboard.core.records import Record
from cueboard.core.turns import TurnId
from cueboard.dialogue.track.emotions import Levels
from cueboard.dialogue.track.theory import Group
from cueboard.pipeline.prediction import Prediction
from cueboard.scoring.probabilities import Probabilities


class Trigger(Record):
    quote: str
    turn: TurnId
    speaker: str | None
    """Like `turn`, of the quotation."""
    event: str | None = None
    meaning: str | None = None
    """To the tracked speaker."""


class Judgement(Record):
    """One check's result."""

    odds: Probabilities
    finding: str | None
    """None where neither answer is clearly ahead."""
    challenged_by: str | None = Field(None, exclude_if=lambda check: not check)
    """The later check that had it made again."""


Appraisals = dict[Group, dict[str, Judgement]]


class Objection(Record):
    criterion: Literal["faithful", "grounded", "coherent"]
    stage: Literal["trigger", "appraisal"]
    detail: str
    checks: tuple[str, ...] = ()
    """Those to make again."""


class Critique(Record):
    verdict: Literal["passed", "revised", "unresolved", "unchecked"]
    objections: tuple[Objection, ...] = ()


class Evidence(Record):
    """What a run made of the turn."""

    name: str
    speaker: str | None
    label: str
    confidence: float
    claims: dict[str, str]
    """The cited claims on face and voice, in words, by id."""

    @classmethod
    def of(cls, answer: Prediction) -> Evidence:
        cited = (one for one in answer.board if one.id in answer.citations)
        return cls(
            name=answer.name,
            speaker=answer.speaker,
            label=answer.labels[0],
            confidence=answer.confidence,
            claims={c.id: c.in_words for c in cited if c.about != "words"},
        )


class TurnState(Record):
    dialogue: str
    turn: TurnId
    speaker: str
    """Whose state it is."""
    state: Levels
    change: Levels
    trigger: Trigger
    appraisals: Appraisals
    odds: Probabilities
    """What the change was made from: each emotion's share, and that of `nothing`."""
    critique: Critique
    evidence: Evidence | None = Field(None, exclude_if=lambda evidence: not evidence)
    reply: str | None = Field(None, exclude_if=lambda reply: reply is None)
    malformed: tuple[Malformed, ...] = ()
    cost: dict[str, Cost] = Field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return sum(cost.seconds for stage, cost in self.cost.items() if stage != "bias")

"""The JSON that models fill in under `paper`, `direct` and `cot`.

Every string and list is bounded, because a weak model otherwise writes until it is cut off.
"""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from cueboard.core.labels import normalise

Phrase = Annotated[str, Field(min_length=1, max_length=100)]
Note = Annotated[str, Field(max_length=160)]
Paragraph = Annotated[str, Field(min_length=1, max_length=400)]
Number = Annotated[float, Field(ge=0, le=100_000)]
Word = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z -]{1,23}$")]
EvidenceId = Annotated[str, Field(pattern=r"^[A-Z][0-9]{1,2}$")]
AT_MOST_THREE = Field(min_length=1, max_length=3)


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid")


class SeenClaim(Form):
    frame: Annotated[int, Field(ge=0, le=99)]
    cue: Phrase
    emotion: Word


class Seen(Form):
    claims: Annotated[list[SeenClaim], AT_MOST_THREE]


class HeardClaim(Form):
    start: Number
    end: Number
    pitch_mean: Number
    energy: Number
    rate: Number
    cue: Phrase
    emotion: Word


class Heard(Form):
    claims: Annotated[list[HeardClaim], AT_MOST_THREE]


class QuotedClaim(Form):
    quote: Annotated[str, Field(min_length=1, max_length=200)]
    cue: Phrase
    emotion: Word


class Quoted(Form):
    claims: Annotated[list[QuotedClaim], AT_MOST_THREE]


class ConflictTest(Form):
    conflict: bool
    reason: Note
    ask: Literal["visual", "acoustic", "lexical"] | Literal["nobody"]
    question: Note


class Verdict(Form):
    verdict: Literal["pass", "revise"]
    instruction: Note


class Direct(Form):
    description: Paragraph
    labels: Annotated[list[Word], Field(min_length=1, max_length=5)]
    confidence: Annotated[float, Field(ge=0, le=1)]

    def label_set(self, closed: Sequence[str] | None) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.labels if closed else map(normalise, self.labels)))


class Draft(Direct):
    citations: Annotated[list[EvidenceId], Field(min_length=1, max_length=8)]


class _Reasoning(Form):
    reasoning: Annotated[str, Field(min_length=1, max_length=600)]


class Reasoned(Direct, _Reasoning):  # in this order of bases, the reasoning is written first
    pass


@cache
def closed_to(form: type[Direct], labels: tuple[str, ...] | None) -> Any:
    """The form with its labels held to a closed set, if there is one."""
    if labels is None:
        return form
    choice: Any = Literal[labels]
    field = Annotated[list[choice], Field(min_length=1, max_length=5)]
    return create_model(form.__name__, __base__=form, labels=field)

"""What a verification stores: for each clip, its findings and the score of each claim."""

from typing import Literal

from pydantic import Field, computed_field

from cueboard.core.records import ModelUsed, Record
from cueboard.scoring.evaluation import Evaluation
from cueboard.sources.registry import SOURCES

Cause = Literal[
    "misled",
    "overruled_a_source",
    "no_source_had_it",
    "not_in_index",
    "not_offered",
    "no_votes",
    "failed",
    "not_read",  # only in views; it is stored as `failed`
]


# The paper's checks.
CHECK_DEFECTS = {
    **{defect: meaning for source in SOURCES for defect, meaning in source.defects.items()},
    "false_cue": "the frame or the sound contradicts the cue",
    "hash_mismatch": "the hash is not that of what is cited",
    "invalid_reference": "a malformed claim, or a precedent not in the index",
    "unresolved_citation": "the description cites an unknown id, or none",
    "opposite_precedents": "every precedent opposes the board's valence",
    "unsupported_claim": "the claim does not follow from what is cited",
}
MEANINGS = {
    **CHECK_DEFECTS,
    "not_from_votes": "the label is not what the stored votes give",
    "other_transcript": "the quotation is not heard a second time",
    "moved": "the recording is not where it was",
    "changed": "the recording has changed since the run",
    "misled": "right without one source",
    "overruled_a_source": "a source had the answer, and was overruled",
    "no_source_had_it": "no source had the answer",
    "not_in_index": "no source had it, and the index lacks the label",
    "not_offered": "the run's --labels lack the gold label",
    "no_votes": "a single call, with no sources to replay",
    "failed": "the clip has no answer",
    "not_read": "the clip was not read yet",
}


class Finding(Record):
    component: str
    defect: str
    claim: str | None = None
    """The id of a claim or precedent, a sentence of the description, or a source of votes."""
    expected: str
    found: str
    start: float | None = None
    """In a long recording, where its segment starts."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def detail(self) -> str:
        subject = f"{self.claim}: " if self.claim else ""
        when = "" if self.start is None else f"at {self.start:.1f} s, "
        return f"{when}{subject}expected {self.expected}; found {self.found}"


class ClaimScore(Record):
    claim: str
    score: float
    against: str | None
    """The id that settled the score, `transcript` or `votes`; None if nothing cited bears on it."""
    start: float | None = None


class Replayed(Record):
    without: str
    label: str
    """Empty after a tie, which has no winner."""
    right: bool
    tie: bool = Field(False, exclude_if=lambda tie: not tie)


class Audit(Record):
    name: str
    correct: bool | None
    gold: tuple[str, ...] = ()
    classes: tuple[str, str] | None = None
    """Its row and its column in the confusion table."""
    audited: bool = True
    """False for an answer that was passed over: a right one, or one with no gold label."""
    findings: tuple[Finding, ...] = ()
    claims: tuple[ClaimScore, ...] = ()
    cause: Cause | None = None
    """What replay made of a wrong answer."""
    replays: tuple[Replayed, ...] = ()

    @property
    def faulted(self) -> bool:
        """Whether the paper's checks, without replay, find a fault."""
        return any(finding.defect in CHECK_DEFECTS for finding in self.findings)


class Verification(Record):
    """How a run was last verified."""

    scorer: ModelUsed
    inputs: int
    scores: Evaluation | None
    """With gold labels. Its lists of names are left empty."""

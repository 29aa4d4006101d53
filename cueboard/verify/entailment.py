"""Testing each atomic claim of a description against the evidence that it cites."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from cueboard.pipeline.prediction import Prediction
from cueboard.quotations import QUOTATION, is_from
from cueboard.records import ModelUsed
from cueboard.scoring.lexicon import denies
from cueboard.verify.atomic import atomic_claims
from cueboard.verify.findings import ClaimScore
from cueboard.verify.premises import Premise, bearing_on, premises_of
from cueboard.verify.references import INLINE_IDS, cited_ids, inline_ids

THRESHOLD = 0.5

Pair = tuple[str, str]  # a premise, and a claim

_HEDGES = (
    (r"(?<=\w), going by \w+ (?:face|voice|words)| also\b", ""),
    (r"(?<=[Tt]hey) (?:may|might|could) be\b", " are"),
    (r"(?<=\w) (?:may|might|could) be\b", " is"),
    (r"(?<=\w) (?:may|might|could) (?=suggest|imply|indicate)", " "),
)
_SAID = "\ue000"
_SAID_RUN = rf"{_SAID}(?:,? (?:and |or )?{_SAID})*"
_ONLY_QUOTES = re.compile(
    r"(?:(?:the (?:speaker|person)|they|he|she) (?:also )?(?:says?|said|(?:is|are) saying),? ?"
    rf"|(?:the|their|his|her) words (?:are|begin) )?{_SAID_RUN}",
    re.IGNORECASE,
)


class Support(NamedTuple):
    entailed: float
    contradicted: float


class Scorer(Protocol):
    used: ModelUsed

    async def score(self, pairs: Sequence[Pair]) -> list[Support]: ...


@dataclass(frozen=True)
class Trial:
    """One claim as it was written and as it is put to the scorer, with what may support it."""

    claim: str
    hypothesis: str | None
    """None for a claim that only quotes the transcript, which needs no model to check."""
    premises: Sequence[Premise]

    @property
    def pairs(self) -> list[Pair]:
        return [(one.text, self.hypothesis) for one in self.premises] if self.hypothesis else []

    def scored(self, known: Mapping[Pair, Support]) -> ClaimScore:
        if self.hypothesis is None:
            return ClaimScore(claim=self.claim, score=1.0, against="transcript")
        if not self.premises:
            return ClaimScore(claim=self.claim, score=0.0, against=None)
        supports = [(known[one.text, self.hypothesis], one.id) for one in self.premises]
        scores = [max((support.entailed, source) for support, source in supports)]
        if denies(self.hypothesis):
            # One source can show that something is there, but all must agree that it is not.
            scores += [(1 - support.contradicted, source) for support, source in supports]
        score, source = min(scores)
        return ClaimScore(claim=self.claim, score=round(score, 3), against=source)


def trials_of(answer: Prediction, transcript: str) -> list[Trial]:
    """A claim that names ids, as in "(V1)", cites those; any other cites what the draft does."""
    evidence = answer.evidence
    trials = []
    for claim in atomic_claims(answer.description):
        ids = inline_ids(claim) or cited_ids(answer)
        cited = [
            premise for key in ids if key in evidence for premise in premises_of(evidence[key])
        ]
        words = _without_quotations(" ".join(INLINE_IDS.sub("", claim).split()), transcript)
        trials.append(Trial(claim, words and _plain(words), bearing_on(words or "", cited)))
    return trials


class Entailment:
    """Descriptions share most of their short claims, so each pair is scored once."""

    _MOST_KEPT = 50_000

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._known: dict[Pair, Support] = {}

    async def score(self, drafts: Sequence[Sequence[Trial]]) -> list[list[ClaimScore]]:
        if len(self._known) > self._MOST_KEPT:
            self._known.clear()
        pairs = (pair for draft in drafts for trial in draft for pair in trial.pairs)
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._known]
        self._known.update(zip(new, await self._scorer.score(new), strict=True))
        return [[trial.scored(self._known) for trial in draft] for draft in drafts]


def _without_quotations(claim: str, transcript: str) -> str | None:
    """True quotations are left out, so that what is tested is what the claim says of them."""
    masked = QUOTATION.sub(
        lambda match: _SAID if is_from(match[0], transcript) else match[0], claim
    )
    if not masked or _ONLY_QUOTES.fullmatch(masked):
        return None
    masked = re.sub(rf"\b(words?|phrase|statement|sentence) {_SAID_RUN}", r"\1", masked)
    return re.sub(_SAID_RUN, "the words", masked)


def _plain(claim: str) -> str:
    """Without hedges: what may be so follows from anything, or to a small model from nothing."""
    for hedge, firm in _HEDGES:
        claim = re.sub(hedge, firm, claim)
    return f"{claim[0].upper()}{claim[1:].rstrip('.')}."

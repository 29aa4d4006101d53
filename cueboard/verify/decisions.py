"""A stored segment's decision, in a form that can be made again without one source."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Protocol

from cueboard.pipeline.decision import labels_for
from cueboard.pipeline.pooling import pool
from cueboard.pipeline.prediction import Prediction, Vote
from cueboard.scoring.lexicon import family_of
from cueboard.scoring.probabilities import Probabilities, scaled_to_one
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.integrator import INTEGRATOR
from cueboard.sources.paper_precedent import FUSED
from cueboard.sources.registry import PRIOR

_HAIR = 1e-9  # a lead so small is rounding, which depends on the order of the labels


class StoredDecision(Protocol):
    choices: Mapping[str, str]
    """Each source's own first choice, if it has one, whether or not it was given any weight."""
    heeded: list[str]
    """The sources whose absence could change the outcome."""

    def outcome(self, without: str | None) -> tuple[str | None, Probabilities]:
        """The first label, or None for a tie; and each candidate's share."""


class PooledDecision:
    """Under `full` and `quick`, the very decision that the run made. Its prior is a source too."""

    def __init__(self, answer: Prediction, vocabulary: Vocabulary) -> None:
        self._answer, self._vocabulary = answer, vocabulary
        self.choices: Mapping[str, str] = _choices({v.source: v.odds for v in answer.votes})
        self.heeded = [*(vote.source for vote in answer.votes if vote.weight), PRIOR]

    def decided(self) -> str:
        """The label that the run gives, which breaks a tie by the order of the labels."""
        votes, prior = self._answer.votes, self._answer.prior
        return self._first(pool(votes, prior), votes, prior)

    def outcome(self, without: str | None) -> tuple[str | None, Probabilities]:
        votes = [vote for vote in self._answer.votes if vote.source != without]
        prior = self._answer.prior
        if without == PRIOR:
            prior = dict.fromkeys(prior, sum(prior.values()) / len(prior))
        pooled = pool(votes, prior)
        first = self._first(pooled, votes, prior)
        # The decision weighs more than the shares, so it is asked whether the lead is real.
        own = first if first in pooled else family_of(first)
        lessened = {one: share * (1 - _HAIR * (one == own)) for one, share in pooled.items()}
        kind = self._vocabulary.judge.class_of
        holds = kind(self._first(lessened, votes, prior)) == kind(first)
        return (first if holds else None), pooled

    def _first(self, pooled: Probabilities, votes: Sequence[Vote], prior: Probabilities) -> str:
        return labels_for(pooled, votes, prior, self._answer, self._vocabulary)[0][0]


class CountedDecision:
    """Under `paper` a model decides, and no votes are stored. A count of the evidence stands in:
    one vote for each agent's readings, and one for the precedents' labels.

    Without the integrator the count decides. Another source matters only where the integrator
    went with the count.
    """

    def __init__(self, answer: Prediction, vocabulary: Vocabulary) -> None:
        said: dict[str, Counter[str]] = defaultdict(Counter)
        for claim in answer.board:
            said[claim.agent].update([claim.label] if claim.label else [])
        said[FUSED.name].update(label for one in answer.precedents for label in one.labels)
        tallies = {source: vocabulary.tally(counts) for source, counts in said.items()}
        self._tallies = {
            source: probabilities for source, probabilities in tallies.items() if probabilities
        }
        self._first = answer.labels[0]
        self._followed = self._count(None)[0] in vocabulary.candidates_for(self._first)
        self.choices: Mapping[str, str] = _choices(self._tallies)
        self.heeded = [*self._tallies, INTEGRATOR.name]

    def outcome(self, without: str | None) -> tuple[str | None, Probabilities]:
        counted = without == INTEGRATOR.name or (without is not None and self._followed)
        winner, shares = self._count(without if counted else None)
        return (winner if counted else self._first), shares

    def _count(self, without: str | None) -> tuple[str | None, Probabilities]:
        totals: Probabilities = defaultdict(float)
        for source, probabilities in self._tallies.items():
            for label, share in probabilities.items() if source != without else ():
                totals[label] += share
        return _winner(totals), scaled_to_one(totals)


def _choices(sources: Mapping[str, Probabilities]) -> dict[str, str]:
    return {
        source: first
        for source, probabilities in sources.items()
        if (first := _winner(probabilities))
    }


def _winner(shares: Probabilities) -> str | None:
    top = max(shares.values(), default=0.0)
    best = [label for label, share in shares.items() if share > top - _HAIR]
    return best[0] if len(best) == 1 else None

"""A stored segment's decision, in a form that can be made again without one source."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Protocol

from cueboard.pipeline.board import Odds, likeliest
from cueboard.pipeline.decision import labels_for
from cueboard.pipeline.pooling import pool
from cueboard.pipeline.prediction import Prediction
from cueboard.pipeline.vocabulary import Vocabulary, scaled_to_one

PRIOR = "prior"


class Ballot(Protocol):
    choices: Mapping[str, str]
    """Each source's own first choice, whether or not it was given any weight."""
    heeded: list[str]
    """The sources whose absence could change the outcome."""

    def outcome(self, without: str | None) -> tuple[str, Odds]:
        """The first label, and each candidate's share."""


class PooledBallot:
    """Under `full` and `quick`, the very decision that the run made. Its prior is a source too."""

    def __init__(self, answer: Prediction, vocabulary: Vocabulary) -> None:
        self._answer, self._vocabulary = answer, vocabulary
        self.choices: Mapping[str, str] = {v.source: likeliest(v.odds) for v in answer.votes}
        self.heeded = [*(vote.source for vote in answer.votes if vote.weight), PRIOR]

    def outcome(self, without: str | None) -> tuple[str, Odds]:
        votes = [vote for vote in self._answer.votes if vote.source != without]
        prior = self._answer.prior
        if without == PRIOR:
            prior = dict.fromkeys(prior, sum(prior.values()) / len(prior))
        pooled = pool(votes, prior)
        return labels_for(pooled, votes, prior, self._answer, self._vocabulary)[0][0], pooled


class CountedBallot:
    """Under `paper` a model decides, and no votes are stored. A count of the evidence stands in:
    one vote for each agent's readings, and one for the precedents' labels.

    Without the integrator the count decides. Another source matters only where the integrator
    went with the count.
    """

    def __init__(self, answer: Prediction, vocabulary: Vocabulary) -> None:
        said: dict[str, Counter[str]] = defaultdict(Counter)
        for claim in answer.board:
            said[claim.agent].update([claim.emotion] if claim.emotion else [])
        said["precedent"].update(label for one in answer.precedents for label in one.labels)
        tallies = {source: vocabulary.tally(counts) for source, counts in said.items()}
        self._odds = {source: odds for source, odds in tallies.items() if odds}
        self._first = answer.labels[0]
        self._followed = self._count(None)[0] in vocabulary.candidates_for(self._first)
        self.choices: Mapping[str, str] = {s: likeliest(odds) for s, odds in self._odds.items()}
        self.heeded = [*self._odds, "integrator"]

    def outcome(self, without: str | None) -> tuple[str, Odds]:
        counted = without == "integrator" or (without is not None and self._followed)
        winner, shares = self._count(without if counted else None)
        return (winner if counted and winner else self._first), shares

    def _count(self, without: str | None) -> tuple[str | None, Odds]:
        """A tie has no winner."""
        totals: Odds = defaultdict(float)
        for source, odds in self._odds.items():
            for label, share in odds.items() if source != without else ():
                totals[label] += share
        best = [label for label, total in totals.items() if total > max(totals.values()) - 1e-9]
        return (best[0] if len(best) == 1 else None), scaled_to_one(totals)

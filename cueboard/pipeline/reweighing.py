"""Fitting each source's weight to stored votes and their clips' true labels."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cueboard.core.records import Doubles, Floats, Integers
from cueboard.pipeline.pooling import OTHER, lifts, with_other
from cueboard.pipeline.prediction import Answer
from cueboard.scoring.weighing import LogLinearPool

FEWEST_CLIPS = 20
_PULL = 1.0
_LEAST_NATS = 3.0  # a useless source gains this much by chance about once in a hundred
_IMPOSSIBLE = -50.0


@dataclass(frozen=True)
class Votes:
    """Many clips' votes side by side."""

    sources: list[str]
    measurable: list[str]
    """The sources that voted on enough clips. The others keep their weights."""
    weights: Doubles
    """Those that the votes were cast with."""
    evidence: LogLinearPool
    answerable: NDArray[np.bool_]
    """Which of each clip's columns are labels."""

    @classmethod
    def of(cls, answers: Sequence[Answer], truth: Sequence[Sequence[str]]) -> Votes:
        """`truth` holds each clip's right candidates, of which its prior allows at least one."""
        cast = [vote for answer in answers for vote in answer.votes]
        counts = Counter(vote.source for vote in cast)
        sources = sorted(counts)
        priors = [with_other(answer.prior) for answer in answers]
        shape = (len(answers), max(map(len, priors)))
        evidence = LogLinearPool(
            np.full(shape, _IMPOSSIBLE, np.float32),
            np.zeros((len(sources), *shape), np.float32),
            np.zeros(shape, np.float32),
        )
        for row, (answer, prior, right) in enumerate(zip(answers, priors, truth, strict=True)):
            labels = list(prior)
            evidence.prior[row, : len(labels)] = np.log(list(prior.values()))
            for vote in answer.votes:
                moved = vote.support * np.array(list(lifts(vote, labels).values()))
                evidence.lifts[sources.index(vote.source), row, : len(labels)] = moved
            listed = [label if label in prior else OTHER for label in right]
            places = [labels.index(label) for label in listed if label in prior]
            np.add.at(evidence.truth[row], places, 1 / len(places))
        surest = {vote.source: vote for vote in sorted(cast, key=lambda vote: vote.support)}
        weights = [surest[one].weight / max(surest[one].support, 1e-9) for one in sources]
        return cls(
            sources,
            [source for source in sources if counts[source] >= FEWEST_CLIPS],
            np.round(weights, 3),
            evidence,
            np.arange(shape[1]) < np.array([[len(answer.prior)] for answer in answers]),
        )

    def named(self, weights: Doubles) -> dict[str, float]:
        return dict(zip(self.sources, weights.tolist(), strict=True))

    def fit(self, only: Collection[str] | None = None) -> Doubles:
        """A source keeps a weight only if it adds more than chance would, so that a weak one
        cannot spoil the answer. The most useful one always stays."""
        present = np.array([only is None or source in only for source in self.sources])
        kept = present & np.isin(self.sources, self.measurable)
        fixed = self.weights * (present & ~kept)
        evidence = replace(self.evidence, prior=self.evidence.log_odds(fixed))
        weights = evidence.fit(self.weights, _PULL, kept)
        while kept.sum() > 1:
            others = [kept & (np.arange(len(kept)) != source) for source in np.flatnonzero(kept)]
            fits = [evidence.fit(self.weights, _PULL, without) for without in others]
            least = int(np.argmin([evidence.loss(fit) for fit in fits]))
            if evidence.loss(fits[least]) - evidence.loss(weights) >= _LEAST_NATS:
                break
            kept, weights = others[least], fits[least]
        return np.asarray(weights + fixed)

    def held_out_probabilities(self, folds: Integers) -> Floats:
        probabilities = np.zeros_like(self.evidence.truth)
        for fold in np.unique(folds):
            held = folds == fold
            weights = replace(self, evidence=self.evidence.of_clips(~held)).fit()
            probabilities[held] = np.exp(self.evidence.of_clips(held).log_odds(weights))
        return probabilities

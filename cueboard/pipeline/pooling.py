"""Votes, and their pooling: each multiplies the prior by its evidence, raised to its weight."""

import math
from collections.abc import Iterable, Sequence

from cueboard.pipeline.prediction import Vote
from cueboard.scoring.probabilities import Probabilities, scaled_to_one

OTHER = ""  # in an open vocabulary, all the rare labels that no vote lists

_MODEL_DOUBT, _PRECEDENT_DOUBT = 0.05, 0.002  # so that no one source can veto a label
_ROUNDING = 0.002


def lifts(vote: Vote, labels: Iterable[str]) -> dict[str, float]:
    """How far the vote would move each label's log-odds at a weight of 1.

    A label that the source does not know is not moved, so an index without `surprised` neither
    rules it out nor favours it.
    """
    usual = vote.usual or dict.fromkeys(vote.odds, 1 / len(vote.odds))
    doubt = _PRECEDENT_DOUBT if vote.usual else _MODEL_DOUBT
    rest, usual_rest = (max(0.0, 1 - sum(shares.values())) for shares in (vote.odds, usual))
    unlisted = rest / usual_rest if usual_rest > _ROUNDING else 1.0
    ratios = {one: vote.odds[one] / usual[one] if one in usual else unlisted for one in labels}
    return {label: math.log((ratio + doubt) / (1 + doubt)) for label, ratio in ratios.items()}


def with_other(prior: Probabilities) -> Probabilities:
    rest = 1 - sum(prior.values())
    return prior | {OTHER: rest} if rest > _ROUNDING else prior


def pool(votes: Sequence[Vote], prior: Probabilities) -> Probabilities:
    """Each candidate's share, best first. They sum to less than 1 where rarer labels remain."""
    scores = {label: math.log(share) for label, share in with_other(prior).items()}
    for vote in votes:
        for label, lift in lifts(vote, scores).items():
            scores[label] += vote.weight * lift
    top = max(scores.values())
    shares = scaled_to_one({label: math.exp(score - top) for label, score in scores.items()})
    return {label: shares[label] for label in sorted(prior, key=lambda label: -shares[label])}

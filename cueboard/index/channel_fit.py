"""Fitting one channel, and judging it on clips that its fit never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cueboard.core.records import Floats, Integers
from cueboard.index.channel import Channel
from cueboard.index.contents import Catalogue, FittedSpace, count_voters
from cueboard.index.familiarity import fit_range, sampled
from cueboard.index.metric import TOO_FEW_TO_JUDGE, Reader, fit_metric
from cueboard.index.nearest import Nearest
from cueboard.index.voting import Voting, family_codes, label_codes
from cueboard.scoring.weighing import LogLinearPool

JUDGED_ON = 6_000
_CHUNK_ROWS = 2_000
_IMAGINED_CLIPS = 20  # spread evenly, since a few clips say little of how common a label is
_SOFTNESSES = (0.03, 0.08, 0.2, 0.45)
_USUAL_STRENGTH = 7  # of the point's reading, per unit of softness
_PRESUMED_VOTE = (0.45, 3.5)  # about what large sets of voices are fitted to
_PULL = 0.5
_LEAST_GAIN = 0.025  # nats a clip; how often CREMA-D's sentences were acted is worth about 0.01
_LEAST_NATS = 1.5


@dataclass(frozen=True)
class ChannelFit:
    space: FittedSpace
    lifts: Floats
    """Held out, for the channel's first JUDGED_ON entries, and scaled by their familiarity."""
    accuracy: float
    constant: float
    informative: bool
    presumed: bool
    """Too few clips to show either way, so its vote and weight are set, not fitted."""


def shares_of(counts: Floats) -> Floats:
    seen = counts > 0
    padded = counts + seen * (_IMAGINED_CLIPS / max(int(seen.sum()), 1))
    return np.asarray(padded / max(padded.sum(), 1), np.float32)


def fit_channel(
    channel: Channel,
    read: Reader,
    numbers: Integers,
    catalogue: Catalogue,
    names: Sequence[str],
    certainty: Floats,
) -> ChannelFit:
    """`read` gives the vectors of entries. An uncertain label pulls its entry less far."""
    folds = catalogue.folds[numbers].astype(np.int64)
    labels = len(names)
    counts = catalogue.tallies(numbers[None], labels)[0]
    base, codes, families = shares_of(counts), label_codes(counts), family_codes(names, counts)
    axes = np.hstack([codes, families])
    chunks = np.split(numbers, range(_CHUNK_ROWS, len(numbers), _CHUNK_ROWS))
    targets = np.concatenate([catalogue.tallies(one[:, None], labels) @ axes for one in chunks])
    targets = (targets - base @ axes) * certainty[numbers, None]
    metric, points = fit_metric(lambda rows: read(numbers[rows]), targets, folds)
    features = np.concatenate([sampled(read(one)) for one in chunks])
    known, familiarity = fit_range(features, folds, strict=channel.doubts_outliers_early)

    truth = catalogue.tallies(numbers[:JUDGED_ON, None], labels)
    tallies = np.zeros_like(truth)
    for fold in np.unique(folds[:JUDGED_ON]):
        held, others = np.flatnonzero(folds[:JUDGED_ON] == fold), folds != fold
        rows = Nearest(points[others], "distance").rows(points[held], count_voters(len(numbers)))
        tallies[held] = catalogue.tallies(numbers[others][rows], labels)
    voting, informative = _fit_voting(base, codes, families, points[:JUDGED_ON], tallies, truth)
    unproven = not informative and len(numbers) < TOO_FEW_TO_JUDGE
    if presumed := bool(unproven and channel.is_presumed_useful and np.count_nonzero(base) > 1):
        softness, strength = _PRESUMED_VOTE
        voting = Voting(base, codes, families, np.asarray(softness), np.array([strength, 0, 0]))
    lifts = voting.lifts(points[:JUDGED_ON], tallies)
    return ChannelFit(
        FittedSpace(numbers, points.astype(np.float16), metric, known, voting),
        lifts * familiarity[:JUDGED_ON, None],
        accuracy=accuracy_of(base * np.exp(lifts), truth),
        constant=round(float((truth > 0).mean(axis=0).max()), 4),
        informative=informative,
        presumed=presumed,
    )


def accuracy_of(scores: Floats, truth: Floats) -> float:
    return round(float(np.mean(truth[np.arange(len(truth)), scores.argmax(axis=1)] > 0)), 4)


def _fit_voting(
    base: Floats, codes: Floats, families: Floats, points: Floats, tallies: Floats, truth: Floats
) -> tuple[Voting, bool]:
    prior = np.broadcast_to(np.log(base + 1e-30), truth.shape)
    tried = []
    for softness in _SOFTNESSES:
        usual = _USUAL_STRENGTH * softness + 0.5
        start = np.array([usual / 2, usual / 2, 0.1] if families.size else [usual, 0.0, 0.1])
        voting = Voting(base, codes, families, np.asarray(softness, np.float32), start)
        evidence = LogLinearPool(prior, voting.readings(points, tallies), truth)
        fitted = evidence.fit(start, _PULL / usual)
        # Neighbours can profit from how the folds happened to fall, so they are no proof.
        alone = evidence.fit(start, _PULL / usual, np.array([True, True, False]))
        tried.append(
            (evidence.loss(fitted), evidence.loss(alone), replace(voting, strengths=fitted))
        )
    gain = evidence.loss(np.zeros(3)) - min(alone for _, alone, _ in tried)
    return min(tried, key=lambda one: one[0])[2], gain > max(_LEAST_NATS, _LEAST_GAIN * len(truth))

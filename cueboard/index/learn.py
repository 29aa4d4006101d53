"""From encoded entries to a searchable index: each channel's space, and how much each counts."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cueboard.core.records import Floats, Integers, digest
from cueboard.core.turns import speaker_key, speakers_apart
from cueboard.index.carryover import fit_carryover
from cueboard.index.channel import Channel
from cueboard.index.channel_fit import JUDGED_ON, ChannelFit, accuracy_of, fit_channel, shares_of
from cueboard.index.contents import Catalogue, Contents, Space, without_origins
from cueboard.index.entry import CLIPS_FOR_A_BASELINE, EncoderUsed, Entry
from cueboard.index.metric import FOLDS, Reader, unit
from cueboard.index.summary import ChannelSummary, IndexSummary
from cueboard.scoring.folds import assign_folds
from cueboard.scoring.lexicon import family_of
from cueboard.scoring.weighing import LogLinearPool, fit_breadth

Encoded = Mapping[Channel, tuple[Integers, Reader]]  # the entries that have it, and their vectors

MOST_LABELS = 2_000
_PULL = 2.0
_BOOSTS = (0.0, 0.25, 0.5)
_LEAST_F1_GAIN, _LEAST_CLIPS_GAINED = 0.005, 10


@dataclass(frozen=True)
class _Pooled:
    """The channels' held-out answers together, for the entries that they are judged on."""

    weights: dict[str, float]
    judged: Integers
    log_odds: Floats
    truth: Floats


def learn(
    entries: Sequence[Entry],
    encoded: Encoded,
    encoders: Mapping[str, EncoderUsed],
    certainty: Callable[[Entry], float],
) -> Contents:
    """The entries come in the order of their hashes, so the first ones are a fair sample."""
    counts = Counter(label for entry in entries for label in entry.labels)
    labels = sorted(counts, key=lambda label: (-counts[label], label))[:MOST_LABELS]
    speakers = [speaker_key(entry.speaker) for entry in entries]
    folds = assign_folds(speakers, [entry.identity.content for entry in entries], FOLDS)
    catalogue = Catalogue.of(entries, labels, folds)
    prior = shares_of(catalogue.tallies(np.arange(len(entries))[None], len(labels))[0])
    sureness = np.array(list(map(certainty, entries)), np.float32)
    fits = {
        name: fit_channel(channel, read, numbers, catalogue, labels, sureness)
        for name, (channel, numbers, read) in _to_fit(encoded, catalogue, speakers).items()
    }
    pooled = _weigh(fits, encoded, catalogue, prior) if fits else None
    weights = pooled.weights if pooled else {}
    carryover, context = None, None
    carrying = (one.name for one in encoded if one.reads_earlier_turns and weights.get(one.name))
    if pooled and (name := next(carrying, None)):
        words = fits[name].space
        fitted = fit_carryover(entries, words, pooled.judged, pooled.log_odds, pooled.truth)
        carryover, context = fitted or (None, None)

    spaces: dict[str, Space] = {name: fit.space for name, fit in fits.items()}
    channels = {
        name: ChannelSummary(
            entries=len(fit.space.numbers),
            accuracy=fit.accuracy,
            constant=fit.constant,
            weight=weights[name],
        )
        for name, fit in fits.items()
    }
    for channel, (numbers, read) in encoded.items():
        if not channel.is_fitted:
            spaces[channel.name] = Space(numbers, unit(read(numbers)))
            channels[channel.name] = ChannelSummary(entries=len(numbers))
    summary = IndexSummary(
        hash=digest(without_origins(entries), *(space.points for space in spaces.values())),
        entries=len(entries),
        speakers=speakers_apart(speakers),
        channels=channels,
        prior=dict(zip(labels, prior.tolist(), strict=True)),
        encoders={channel: used for channel, used in encoders.items() if channel in spaces},
        context=context,
        **(_label_statistics(pooled, prior, labels) if pooled else {"accuracy": None}),
    )
    return Contents(summary, catalogue, spaces, carryover)


def _to_fit(
    encoded: Encoded, catalogue: Catalogue, speakers: Sequence[str]
) -> dict[str, tuple[Channel, Integers, Reader]]:
    """By the name of each space."""
    labelled = np.diff(catalogue.label_ends) > 0
    chosen = {
        channel.name: (channel, numbers[labelled[numbers]], read)
        for channel, (numbers, read) in encoded.items()
        if channel.is_fitted and labelled[numbers].any()
    }
    for channel, numbers, read in list(chosen.values()):
        if channel.baseline_space and (centred := _less_speakers_means(numbers, read, speakers)):
            chosen[channel.baseline_space] = (channel, *centred)
    return chosen


def _less_speakers_means(
    numbers: Integers, read: Reader, speakers: Sequence[str]
) -> tuple[Integers, Reader] | None:
    spoken: dict[str, list[int]] = {}
    for number in numbers.tolist():
        spoken.setdefault(speakers[number], []).append(number)
    means = {
        speaker: read(np.array(own[:JUDGED_ON])).mean(axis=0)
        for speaker, own in spoken.items()
        if speaker and len(own) >= CLIPS_FOR_A_BASELINE
    }

    def centred(rows: Integers) -> Floats:
        vectors = read(rows)
        for vector, number in zip(vectors, rows, strict=True):
            vector -= means[speakers[number]]
        return vectors

    kept = numbers[[speakers[number] in means for number in numbers]]
    return (kept, centred) if len(means) > 1 else None


def _weigh(
    fits: Mapping[str, ChannelFit], channels: Iterable[Channel], catalogue: Catalogue, prior: Floats
) -> _Pooled:
    """Weights are fitted together, so that two channels that say the same do not count twice."""
    judged = np.unique(np.concatenate([fit.space.numbers for fit in fits.values()]))[:JUDGED_ON]
    truth = catalogue.tallies(judged[:, None], len(prior))
    lifts = np.zeros((len(fits), *truth.shape), np.float32)
    for own, fit in zip(lifts, fits.values(), strict=True):
        numbers = fit.space.numbers[fit.space.numbers <= judged[-1]]
        own[np.searchsorted(judged, numbers)] = fit.lifts[: len(numbers)]
    evidence = LogLinearPool(np.broadcast_to(np.log(prior), truth.shape), lifts, truth)

    def fitted(without: Collection[str]) -> dict[str, float]:
        allowed = [name not in without and fit.informative for name, fit in fits.items()]
        found = evidence.fit(np.ones(len(fits)), _PULL, np.array(allowed))
        found += [name not in without and fit.presumed for name, fit in fits.items()]
        return dict(zip(fits, found.tolist(), strict=True))

    # A baseline's space takes the place of its channel's, and never votes beside it.
    replaced = {one.baseline_space: one.name for one in channels if one.baseline_space in fits}
    weights = fitted(without=[space for space in fits if space in replaced])
    log_odds = evidence.log_odds(np.array(list(weights.values())))
    for space in fits.keys() & replaced.keys():
        weights[space] = fitted(without=[replaced[space]])[space]
    return _Pooled(weights, judged, log_odds, truth)


def _label_statistics(pooled: _Pooled, prior: Floats, labels: Sequence[str]) -> dict[str, Any]:
    probabilities, truth = np.exp(pooled.log_odds), pooled.truth
    _, families = np.unique([family_of(label) for label in labels], return_inverse=True)
    grouping = np.eye(families.max() + 1, dtype=np.float32)[families]
    return {
        "accuracy": accuracy_of(probabilities, truth),
        "rarity_boost": _rarity_boost(probabilities, truth, prior),
        "label_breadth": _breadth(probabilities, truth),
        "family_breadth": _breadth(probabilities @ grouping, truth @ grouping),
    }


def _rarity_boost(probabilities: Floats, truth: Floats, prior: Floats) -> float:
    """Where one label swamps the rest, the likeliest is nearly always that one, which loses F1."""
    from sklearn.metrics import f1_score  # slow to import

    def weighted_f1(boost: float) -> float:
        said = (probabilities / prior**boost).argmax(axis=1)
        actual = np.where(truth[np.arange(len(said)), said] > 0, said, truth.argmax(axis=1))
        return float(f1_score(actual, said, average="weighted", zero_division=0))

    scores = {boost: weighted_f1(boost) for boost in _BOOSTS}
    best = max(scores, key=scores.__getitem__)
    enough = max(_LEAST_F1_GAIN, _LEAST_CLIPS_GAINED / len(truth))
    return best if scores[best] - scores[0.0] >= enough else 0.0


def _breadth(probabilities: Floats, truth: Floats) -> float:
    if np.count_nonzero(truth, axis=1).max() == 1:
        return 1.0
    return fit_breadth(
        probabilities.max(axis=1), truth[np.arange(len(truth)), probabilities.argmax(axis=1)] > 0
    )

"""What a dialogue's earlier words say of the next turn's label.

Earlier turns are read by the words channel alone, never by their labels. Their points are summed,
the speaker's own apart from the others', and a fitted map turns the sums into evidence. It is
fitted to what the channels leave unexplained, so nothing counts twice.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cueboard.core.records import Doubles, Floats, Integers
from cueboard.core.turns import EARLIER_TURNS, same_speaker
from cueboard.index.contents import Carryover, FittedSpace
from cueboard.index.entry import Entry
from cueboard.index.summary import ContextSummary

_FADING = 0.8  # for each turn since
_PULL = 1.0
_FOLDS = 4
_MOST_STEPS = 60
_FEWEST_TURNS = 200
_LEAST_NATS = 5.0


@dataclass(frozen=True)
class EarlierPoint:
    """An earlier turn, as the words channel placed it."""

    point: Floats
    own: bool
    turns_ago: int

    @property
    def features(self) -> Floats:
        faded = self.point * _FADING**self.turns_ago
        return np.concatenate([faded * self.own, faded * (not self.own)], dtype=np.float32)


def lifts_of(carryover: Carryover, words: FittedSpace, earlier: Sequence[EarlierPoint]) -> Floats:
    """For each turn, how far it moves each label's log-odds."""
    return np.array([one.features for one in earlier]) @ carryover.matrix @ _axes(words).T


def fit_carryover(
    entries: Sequence[Entry], words: FittedSpace, judged: Integers, log_odds: Floats, truth: Floats
) -> tuple[Carryover, ContextSummary] | None:
    """None unless it helps in dialogues that its fit never saw.

    `log_odds` are the channels' held-out answers for the `judged` entries.
    """
    histories = _histories(entries, words, set(judged.tolist()))
    rows = np.flatnonzero([number in histories for number in judged.tolist()])
    if len(rows) < _FEWEST_TURNS:
        return None
    numbers, log_odds, truth = judged[rows].tolist(), log_odds[rows], truth[rows]
    features = np.array([histories[number] for number in numbers])
    dialogues: dict[str | None, int] = {}
    folds = np.array([dialogues.setdefault(entries[n].dialogue, len(dialogues)) for n in numbers])
    folds %= _FOLDS
    axes, held_out = _axes(words), log_odds.copy()
    for held in (folds == fold for fold in range(_FOLDS)):
        fitted = _fit(features[~held], axes, log_odds[~held], truth[~held])
        held_out[held] = _normalised(log_odds[held] + features[held] @ fitted @ axes.T)
    gain = float(np.sum(truth * (held_out - log_odds)))
    if gain < _LEAST_NATS:
        return None
    summary = ContextSummary(turns=len(rows), gain=round(gain / len(rows), 4))
    return Carryover(_fit(features, axes, log_odds, truth)), summary


def _axes(words: FittedSpace) -> Floats:
    return np.hstack([words.voting.codes, words.voting.families])


def _histories(entries: Sequence[Entry], words: FittedSpace, wanted: set[int]) -> dict[int, Floats]:
    points = dict(zip(words.numbers.tolist(), words.points, strict=True))
    spoken: dict[tuple[str, int], int] = {}
    for number in points:
        if dialogue := entries[number].dialogue:
            spoken.setdefault((dialogue, entries[number].rank), number)
    histories: dict[int, Floats] = defaultdict(lambda: np.zeros(2 * words.points.shape[1], "f"))
    for number in wanted:
        entry = entries[number]
        for ago in range(1, EARLIER_TURNS + 1):
            if (other := spoken.get((entry.dialogue or "", entry.rank - ago))) is not None:
                own = same_speaker(entry.speaker, entries[other].speaker)
                histories[number] += EarlierPoint(points[other], own, ago).features
    return dict(histories)


def _fit(features: Floats, axes: Floats, log_odds: Floats, truth: Floats) -> Floats:
    from scipy.optimize import minimize  # slow to import

    shape = features.shape[1], axes.shape[1]

    def objective(flat: Doubles) -> tuple[float, Doubles]:
        moved = _normalised(log_odds + features @ flat.reshape(shape).astype("f") @ axes.T)
        loss = _PULL * (flat @ flat) / 2 - np.sum(truth * moved, dtype=np.float64)
        return float(loss), _PULL * flat + (features.T @ ((np.exp(moved) - truth) @ axes)).ravel()

    start, options = np.zeros(shape).ravel(), {"maxiter": _MOST_STEPS}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x.reshape(shape).round(3), np.float32)


def _normalised(scores: Floats) -> Floats:
    from scipy.special import log_softmax

    return np.asarray(log_softmax(scores, axis=1), np.float32)

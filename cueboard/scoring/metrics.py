"""Each score as a function of how often each clip is drawn, so that one formula serves both the
score and its bootstrap."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cueboard.scoring.correct import Judge
from cueboard.scoring.label_sets import Group, best_set, harmonic_mean
from cueboard.scoring.wheels import LEVELS, WHEELS, Wheels

Numbers = NDArray[np.float64]
Scorer = Callable[[Numbers], dict[str, Numbers]]  # draws x clips -> each score in each draw
LabelLists = Sequence[Sequence[str]]

NO_ANSWER = "(none)"
BINS = 10
_CONSTANTS_TRIED = 20


@dataclass(frozen=True)
class Outcomes:
    """Each clip's true and predicted class. They are equal just where the answer is right."""

    truth: list[str]
    predicted: list[str]

    @classmethod
    def judged(cls, gold: LabelLists, firsts: Sequence[str | None], judge: Judge) -> Outcomes:
        def outcome(labels: Sequence[str], first: str | None) -> tuple[str, str]:
            if first and (matched := judge.matched(first, labels)):
                return judge.class_of(matched), judge.class_of(matched)
            truth, said = judge.class_of(labels[0]), judge.class_of(first or NO_ANSWER)
            return truth, said if said != truth else f"{said} (another group)"

        cases = list(zip(map(tuple, gold), firsts, strict=True))
        known = {case: outcome(*case) for case in set(cases)}
        return cls([known[case][0] for case in cases], [known[case][1] for case in cases])

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.asarray(np.array(self.truth) == np.array(self.predicted))

    def confusion(self) -> dict[str, dict[str, int]]:
        table: dict[str, dict[str, int]] = defaultdict(dict)
        for (truth, said), count in sorted(
            Counter(zip(self.truth, self.predicted, strict=True)).items()
        ):
            table[truth][said] = count
        return dict(table)


def class_scorer(outcomes: Outcomes) -> Scorer:
    right = outcomes.right
    classes, codes = np.unique([outcomes.truth, outcomes.predicted], return_inverse=True)
    truth, said = codes.reshape(2, -1)

    def score(draws: Numbers) -> dict[str, Numbers]:
        actual, predicted = (_sums(draws, code, len(classes)) for code in (truth, said))
        hits, total = _sums(draws * right, truth, len(classes)), draws.sum(axis=1)
        recall = _ratio(hits, actual)
        f1 = harmonic_mean(_ratio(hits, predicted), recall)
        return {
            "accuracy": hits.sum(axis=1) / total,
            "weighted_f1": (f1 * actual).sum(axis=1) / total,
            "unweighted_recall": recall.sum(axis=1) / (actual > 0).sum(axis=1),
        }

    return score


def calibration_scorer(right: NDArray[np.bool_], confidences: Sequence[float | None]) -> Scorer:
    """Over the clips that state a confidence, in ten bins of equal width."""
    stated = np.array([confidence is not None for confidence in confidences])
    confidence = np.array([confidence or 0.0 for confidence in confidences])
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)

    def score(draws: Numbers) -> dict[str, Numbers]:
        total = draws @ stated
        gaps = _sums(draws * (stated * (confidence - right)), bins, BINS)
        return {
            "ece": _ratio(np.abs(gaps).sum(axis=1), total),
            "mean_confidence": _ratio(draws @ confidence, total),
        }

    return score


def wheel_scorer(gold: LabelLists, predicted: LabelLists, wheels: Wheels) -> Scorer:
    """Precision and recall are averaged over clips, their F is taken, and wheels are averaged."""

    def tally(labels: Sequence[str], said: Sequence[str]) -> list[tuple[float, float, float]]:
        return [
            (len(true & found) / max(len(found), 1), len(true & found) / max(len(true), 1), scored)
            for level in range(len(LEVELS))
            for true, found in zip(
                wheels.group_sets(labels, level), wheels.group_sets(said, level), strict=True
            )
            for scored in [float(bool(true))]
        ]

    cases = list(zip(map(tuple, gold), map(tuple, predicted), strict=True))
    known = {case: np.ravel(tally(*case)) for case in set(cases)}
    table = np.stack([known[case] for case in cases])

    def score(draws: Numbers) -> dict[str, Numbers]:
        sums = (draws @ table).reshape(len(draws), len(LEVELS), WHEELS, 3)
        precision, recall = (_ratio(sums[..., part], sums[..., 2]) for part in (0, 1))
        parts = {"p": precision, "r": recall, "f": harmonic_mean(precision, recall)}
        return {
            f"{level}_{name}": values[:, number].mean(axis=1)
            for number, level in enumerate(LEVELS)
            for name, values in parts.items()
        }

    return score


def best_constants(gold: LabelLists, judge: Judge) -> dict[str, tuple[list[str], float]]:
    """For each class score, the one answer that does best when given for every clip."""
    counts = Counter(label for labels in gold for label in labels)
    by_class = Counter(map(judge.class_of, counts.elements()))
    commonest = (label for tally in (counts, by_class) for label, _ in _ranked(tally))
    best: dict[str, tuple[list[str], float]] = {}
    for label in dict.fromkeys(commonest):
        outcomes = Outcomes.judged(gold, [label] * len(gold), judge)
        for name, (value,) in class_scorer(outcomes)(np.ones((1, len(gold)))).items():
            if name not in best or value > best[name][1] + 1e-12:
                best[name] = ([label], float(value))
    return best


def best_constant_sets(gold: LabelLists, wheels: Wheels) -> dict[str, tuple[list[str], float]]:
    """For each level's F, the best set that a beam search over the known words finds."""
    used = Counter(label for labels in gold for label in labels)
    words = [*sorted(used, key=lambda label: (-used[label], label)), *wheels.words()]
    return {
        f"{name}_f": _best_constant_set(gold, words, wheels, level)
        for level, name in enumerate(LEVELS)
    }


def _best_constant_set(
    gold: LabelLists, words: Sequence[str], wheels: Wheels, level: int
) -> tuple[list[str], float]:
    present: dict[Group, float] = defaultdict(float)
    recall: dict[Group, float] = defaultdict(float)
    scored = np.zeros(WHEELS)
    for labels, count in Counter(map(tuple, gold)).items():
        for wheel, groups in enumerate(wheels.group_sets(labels, level)):
            scored[wheel] += count * bool(groups)
            for group in groups:
                present[wheel, group] += count
                recall[wheel, group] += count / len(groups)
    for table in (present, recall):
        for key in table:
            table[key] /= scored[key[0]]
    return best_set(
        words, lambda word: wheels.groups(word, level), present, recall, most=12, beam=16
    )


def _ranked(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_CONSTANTS_TRIED]


def _sums(draws: Numbers, codes: NDArray[np.int64], size: int) -> Numbers:
    return np.stack([np.bincount(codes, draw, size) for draw in draws]).astype(np.float64)


def _ratio(part: Numbers, whole: Numbers) -> Numbers:
    return np.asarray(part / np.maximum(whole, 1e-300))

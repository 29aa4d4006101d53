"""A run's answers as the gate sees them."""

import math
from collections.abc import Sequence

import numpy as np

from cueboard.pipeline.pooling import pool
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.repair.gate import Scores
from cueboard.scoring.correct import Judge
from cueboard.scoring.label_sets import harmonic_mean


def scores_of(
    results: Sequence[Prediction | Failure], gold: Sequence[tuple[str, ...]], judge: Judge
) -> Scores:
    rows = [
        _row(result, truth, judge) if isinstance(result, Prediction) else (0, -math.inf, 0, 0)
        for result, truth in zip(results, gold, strict=True)
    ]
    hits, margins, precisions, recalls = np.array(rows, np.float64).T
    failed = sum(isinstance(result, Failure) for result in results)
    return Scores(hits, margins, precisions, recalls, failed)


def _row(answer: Prediction, gold: tuple[str, ...], judge: Judge) -> tuple[float, ...]:
    sets = (
        [judge.wheels.group_sets(one, 0) for one in (gold, answer.labels)] if judge.wheels else []
    )
    pairs = zip(*sets, strict=True)
    if known := [(true, said) for true, said in pairs if true]:
        precision, recall = np.mean([_overlap(true, said) for true, said in known], axis=0)
        return float(harmonic_mean(precision, recall)), math.nan, precision, recall
    true, said = (set(map(judge.class_of, labels)) for labels in (gold, answer.labels))
    hit = judge.matched(answer.labels[0], gold) is not None
    return hit, _margin(answer, gold, judge), *_overlap(true, said)


def _overlap(
    true: set[str] | frozenset[str], said: set[str] | frozenset[str]
) -> tuple[float, float]:
    return len(true & said) / max(len(said), 1), len(true & said) / len(true)


def _margin(answer: Prediction, gold: tuple[str, ...], judge: Judge) -> float:
    if not answer.prior or answer.timeline or judge.wheels:
        return math.nan
    best = {True: 0.0, False: 0.0}
    for label, share in pool(answer.votes, answer.prior).items():
        right = judge.matched(label, gold) is not None
        best[right] = max(best[right], share / answer.prior[label] ** answer.rarity_boost)
    return math.log((best[True] + 1e-12) / (best[False] + 1e-12))

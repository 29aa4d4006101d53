"""The set of labels with the best F, given how likely each group of labels is."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from cueboard.scoring.wheels import Groups

Group = tuple[int, str]  # a grouping, such as one wheel, and a group in it

_LEAST_GAIN = 1e-6


def groups_of(groups: Groups) -> list[Group]:
    return [(grouping, group) for grouping, group in enumerate(groups) if group]


def harmonic_mean(
    one: NDArray[np.float64] | float, other: NDArray[np.float64] | float
) -> NDArray[np.float64]:
    return np.asarray(2 * one * other / np.maximum(one + other, 1e-300))


def best_set(
    candidates: Sequence[str],
    grouped: Callable[[str], Groups],
    present: Mapping[Group, float],
    recall: Mapping[Group, float],
    *,
    first: Sequence[str] = (),
    most: int,
    beam: int = 1,
) -> tuple[list[str], float]:
    """The labels, and their F averaged over the groupings. Earlier candidates win ties.

    `present` is the chance that a group is among the gold ones, and `recall` the share of the
    gold groups that it is expected to make up.
    """
    distinct: dict[Groups, str] = {}
    for label in (*first, *candidates):
        distinct.setdefault(grouped(label), label)
    labels = list(distinct.values())
    columns = sorted({group for groups in distinct for group in groups_of(groups)})
    member = np.array([[groups[k] == name for k, name in columns] for groups in distinct], bool)
    groupings = np.eye(len(grouped(labels[0])))[[grouping for grouping, _ in columns]]
    hits, recalls = (
        groupings * np.array([table.get(group, 0.0) for group in columns]).reshape(-1, 1)
        for table in (present, recall)
    )

    def score(covered: NDArray[np.bool_]) -> NDArray[np.float64]:
        precision = covered @ hits / np.maximum(covered @ groupings, 1)
        return np.asarray(harmonic_mean(precision, covered @ recalls).mean(axis=-1))

    best = [labels.index(distinct[grouped(label)]) for label in first]
    best_f, kept = float(score(np.asarray(member[best].any(axis=0)))), [best]
    for _ in range(most - len(first)):
        covered = np.concatenate([member | member[chosen].any(axis=0) for chosen in kept])
        scores = score(covered)
        _, rows = np.unique(-scores.round(9), return_index=True)
        if scores[rows[0]] <= best_f + _LEAST_GAIN:
            break
        kept = [[*kept[row // len(labels)], int(row % len(labels))] for row in rows[:beam]]
        best, best_f = kept[0], float(scores[rows[0]])
    return [labels[row] for row in best], best_f

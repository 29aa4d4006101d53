"""Grouping a recording's voiceprints by speaker."""

from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage

from cueboard.core.records import Floats, Integers

_MOST_GUESSED = 10
_MOST_FITTED = 1500  # so that the time stays linear; the rest go to the nearest group
_FEWEST_PRINTS = 3
# In standard deviations. One actor's emotions mostly lie nearer, and two actors farther. Among more
# groups, two lie apart by chance more often.
_TWO_APART, _MORE_APART = 3.8, 4.3
_USUAL_SPREAD, _USUAL_WEIGHT = 0.1, 6  # stands in for the spread where there are few prints


def group_voices(prints: Floats, reliable: Integers, speakers: int | None) -> list[int]:
    """Each print's speaker, counted from 0 as they first speak. The `reliable` set the groups."""
    enough = len(reliable) >= 2 * _FEWEST_PRINTS * (speakers or 1)
    fitted = prints[reliable] if enough else prints
    fitted = fitted[:: 1 + len(fitted) // _MOST_FITTED]
    if len(fitted) < 2:
        return [0] * len(prints)
    most = min(speakers or _MOST_GUESSED, len(fitted))
    tree = linkage(fitted, "ward")
    for count in range(most, 0, -1):
        centres = _settled(fitted, cut_tree(tree, count)[:, 0])
        if speakers or _are_apart(fitted, centres):
            break
    nearest = _nearest(prints, centres).tolist()
    order = list(dict.fromkeys(nearest))
    return [order.index(group) for group in nearest]


def _settled(prints: Floats, groups: Integers) -> Floats:
    for _ in range(10):
        centres = np.array([prints[groups == one].mean(axis=0) for one in np.unique(groups)])
        groups = _nearest(prints, centres)
    return centres


def _nearest(prints: Floats, centres: Floats) -> Integers:
    return np.asarray(np.argmax(prints @ centres.T - np.sum(centres**2, axis=1) / 2, axis=1))


def _are_apart(prints: Floats, centres: Floats) -> bool:
    nearest = _nearest(prints, centres)
    groups = [prints[nearest == one] for one in range(len(centres))]
    least = _TWO_APART if len(groups) == 2 else _MORE_APART
    return all(
        min(len(one), len(other)) >= _FEWEST_PRINTS and _separation(one, other) >= least
        for one, other in combinations(groups, 2)
    )


def _separation(one: Floats, other: Floats) -> float:
    """Along the line between their means. A print is left out of its own group's mean, or any
    split of so many dimensions would look clean."""
    leads = []
    for own, rest in ((one, other), (other, one)):
        home, away = (own.sum(axis=0) - own) / (len(own) - 1), rest.mean(axis=0)
        along = np.sum((own - (home + away) / 2) * (home - away), axis=1)
        leads.append(along / np.maximum(np.linalg.norm(home - away, axis=1), 1e-9))
    squares = sum(lead.var() * len(lead) for lead in leads) + _USUAL_WEIGHT * _USUAL_SPREAD**2
    spread = np.sqrt(squares / (len(one) + len(other) - 2 + _USUAL_WEIGHT))
    return float(sum(lead.mean() for lead in leads) / spread)

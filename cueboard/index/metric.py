"""The fitted space in which a channel is searched.

Raw vectors mostly tell who speaks and what is said. Ridge regression maps them onto the labels,
so that distance there is distance in emotion.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cueboard.core.records import Floats, Integers

Reader = Callable[[Integers], Floats]  # rows -> their raw vectors

FOLDS = 12
TOO_FEW_TO_JUDGE = 60  # below this, leaving a clip out tilts the rest against its label
_RIDGES = (0.25, 0.8, 2.5)  # against a mean squared length of 1
_SHARD_ROWS = 10_000  # an exact fit takes cubic time, so larger sets average several fits
_CHUNK_ROWS = 1_000
_FARTHEST = 3  # spreads; a feature that rarely fires would otherwise decide alone


@dataclass(frozen=True)
class Metric:
    centre: Floats
    spread: Floats
    maps: NDArray[np.float16]
    """The map from all rows and then, unless they were dropped, those that each lack a fold."""

    def project(self, vectors: Floats, without_fold: int | None = None) -> Floats:
        held_out = without_fold is not None and len(self.maps) > 1
        matrix = self.maps[1 + (without_fold or 0)].astype(np.float32) if held_out else self._whole
        return np.asarray(_standardise(vectors, self.centre, self.spread) @ matrix)

    @cached_property
    def _whole(self) -> Floats:
        return np.asarray(self.maps[0], np.float32)


def fit_metric(read: Reader, targets: Floats, folds: Integers) -> tuple[Metric, Floats]:
    """The metric, and each row's point under the map that never saw its fold.

    Such points lie as a new speaker's will, while a map's own rows would look too tidy.
    """
    count = math.ceil(len(folds) / _SHARD_ROWS)
    shards = [np.arange(first, len(folds), count) for first in range(count)]
    sample = read(shards[0])
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    spread += max(0.05 * float(spread.mean()), 1e-3)
    del sample
    maps = np.zeros((1 + FOLDS, len(centre) + 1, targets.shape[1]), np.float32)
    ridges: tuple[float, ...] = _RIDGES[:1] if len(folds) < TOO_FEW_TO_JUDGE else _RIDGES
    for rows in shards:
        features = _standardise(read(rows), centre, spread)
        gram = features @ features.T
        fits = {ridge: _solve(gram, ridge, targets[rows], folds[rows]) for ridge in ridges}
        best = min(fits, key=lambda ridge: fits[ridge][1])
        ridges = (best,)
        for total, duals in zip(maps, fits[best][0], strict=True):
            total += features.T @ duals / count
    metric = Metric(centre, spread, maps.astype(np.float16))
    points = np.zeros_like(targets)
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        for chunk in np.array_split(rows, math.ceil(len(rows) / _CHUNK_ROWS)):
            points[chunk] = metric.project(read(chunk), fold)
    return metric, points


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def _standardise(vectors: Floats, centre: Floats, spread: Floats) -> Floats:
    """With a last feature of 1, for the intercept."""
    features = np.ones((*vectors.shape[:-1], len(centre) + 1), np.float32)
    np.subtract(vectors, centre, out=features[..., :-1])
    scale = math.sqrt(len(centre))
    features[..., :-1] /= spread * scale
    np.clip(features[..., :-1], -_FARTHEST / scale, _FARTHEST / scale, out=features[..., :-1])
    return features


def _solve(gram: Floats, ridge: float, targets: Floats, folds: Integers) -> tuple[Floats, float]:
    """Each row's weight in each map, and the held-out squared error. One inverse gives them all."""
    from scipy import linalg  # slow to import, and searching does not need it

    system = gram.copy()
    system[np.diag_indices_from(system)] += ridge
    inverse = linalg.inv(system, overwrite_a=True, check_finite=False, assume_a="pos")
    duals, error = np.tile(inverse @ targets, (1 + FOLDS, 1, 1)), 0.0
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        misses = np.linalg.solve(inverse[np.ix_(rows, rows)], duals[0, rows])
        duals[1 + fold] -= inverse[rows].T @ misses
        error += float(np.sum(misses**2))
    return duals, error

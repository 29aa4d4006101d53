"""How like a channel's precedent a new vector is, whatever its label.

Cross-validation inside one corpus never sees a foreign recording, so this rule is set, not fitted.
"""

from dataclasses import dataclass, replace

import numpy as np

from cueboard.records import Floats, Integers

_FEATURES = 192
_USUAL_PERCENTILE = 95


@dataclass(frozen=True)
class Range:
    """Mahalanobis distance, over an even sample of the features."""

    middle: Floats
    whitening: Floats
    usual: Floats
    """The squared distance within which most held-out precedent lies."""

    def familiarity(self, vector: Floats) -> float:
        """1 for a vector like the precedent's, falling towards 0 with its distance from them."""
        return float(self._from_distance(self._distance(sampled(vector))))

    def _distance(self, features: Floats) -> Floats:
        return np.asarray(np.mean(((features - self.middle) @ self.whitening) ** 2, axis=-1))

    def _from_distance(self, distance: Floats) -> Floats:
        return np.asarray(np.minimum(1, (self.usual + 1e-6) / (distance + 1e-6)) ** 2, np.float32)


def sampled(vectors: Floats) -> Floats:
    size = vectors.shape[-1]
    return vectors[..., np.linspace(0, size - 1, min(size, _FEATURES)).astype(int)]


def fit_range(features: Floats, folds: Integers) -> tuple[Range, Floats]:
    """From `sampled` features: the range, and each row's familiarity when its fold is held out."""
    distances = np.zeros(len(features), np.float32)
    for fold in np.unique(folds):
        held = folds == fold
        distances[held] = _around(features if held.all() else features[~held])._distance(
            features[held]
        )
    usual = np.asarray(np.percentile(distances, _USUAL_PERCENTILE), np.float32)
    fitted = replace(_around(features), usual=usual)
    return fitted, fitted._from_distance(distances)


def _around(features: Floats) -> Range:
    middle, spread = features.mean(axis=0), features.std(axis=0)
    spread = spread + max(0.05 * float(spread.mean()), 1e-3)
    standard = (features - middle) / spread
    rows, size = standard.shape
    shrinkage = max(0.05, size / (size + rows))
    covariance = (1 - shrinkage) * standard.T @ standard / rows + shrinkage * np.eye(size)
    whitening = np.linalg.cholesky(np.linalg.inv(covariance)) / spread[:, None]
    return Range(middle, whitening.astype(np.float32), np.ones((), np.float32))

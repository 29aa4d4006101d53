"""How like a channel's precedent a new vector is, whatever its label.

Cross-validation inside one corpus never sees a foreign recording, so this rule is set, not fitted.
"""

from dataclasses import dataclass, replace

import numpy as np

from cueboard.core.records import Floats, Integers

_FEATURES = 192
_LIMIT_PERCENTILE = 95


@dataclass(frozen=True)
class Range:
    """Mahalanobis distance, over an even sample of the features."""

    middle: Floats
    whitening: Floats
    usual: Floats
    """The squared distance past which a vote starts to count less."""
    limit: Floats
    """The squared distance within which nearly all held-out precedent lies."""

    def place(self, vector: Floats) -> tuple[float, float]:
        """Its familiarity, which scales its vote, and its nearness, which is 1 within the limit.

        Both fall towards 0 with distance.
        """
        distance = self._distance(sampled(vector))
        return float(self._familiarity(distance)), float(self._nearness(distance))

    def _distance(self, features: Floats) -> Floats:
        return np.asarray(np.mean(((features - self.middle) @ self.whitening) ** 2, axis=-1) + 1e-6)

    def _nearness(self, distance: Floats) -> Floats:
        return np.asarray(np.minimum(1, self.limit / distance) ** 2, np.float32)

    def _familiarity(self, distance: Floats) -> Floats:
        return np.asarray(np.minimum(self.usual / distance, self._nearness(distance)), np.float32)


def sampled(vectors: Floats) -> Floats:
    size = vectors.shape[-1]
    return vectors[..., np.linspace(0, size - 1, min(size, _FEATURES)).astype(int)]


def fit_range(features: Floats, folds: Integers, *, strict: bool) -> tuple[Range, Floats]:
    """From `sampled` features: the range, and each row's familiarity when its fold is held out.

    If `strict`, votes count less from the median distance on, and not only past the limit.
    """
    distances = np.zeros(len(features), np.float32)
    for fold in np.unique(folds):
        held = folds == fold
        distances[held] = _around(features if held.all() else features[~held])._distance(
            features[held]
        )
    median, limit = (np.asarray(np.percentile(distances, at)) for at in (50, _LIMIT_PERCENTILE))
    fitted = replace(_around(features), usual=median if strict else limit, limit=limit)
    return fitted, fitted._familiarity(distances)


def _around(features: Floats) -> Range:
    middle, spread = features.mean(axis=0), features.std(axis=0)
    spread = spread + max(0.05 * float(spread.mean()), 1e-3)
    standard = (features - middle) / spread
    rows, size = standard.shape
    shrinkage = max(0.05, size / (size + rows))
    covariance = (1 - shrinkage) * standard.T @ standard / rows + shrinkage * np.eye(size)
    whitening = np.linalg.cholesky(np.linalg.inv(covariance)) / spread[:, None]
    unset = np.ones((), np.float32)
    return Range(middle, whitening.astype(np.float32), unset, unset)

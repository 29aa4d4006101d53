"""Fitting how much each source counts. Index building and `calibrate` both use this."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cueboard.core.records import Doubles, Floats


@dataclass(frozen=True)
class LogLinearPool:
    """The pooled log-odds of each clip's labels are `prior` plus the weighted `lifts`."""

    prior: Floats  # clips x labels, as logs
    lifts: Floats  # sources x clips x labels
    truth: Floats  # clips x labels; a clip's labels share 1

    def log_odds(self, weights: Doubles) -> Floats:
        scores = self.prior + np.tensordot(weights.astype(np.float32), self.lifts, 1)
        scores -= scores.max(axis=1, keepdims=True)
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)), np.float32)

    def loss(self, weights: Doubles) -> float:
        """In nats, over all clips."""
        return -float(np.sum(self.truth * self.log_odds(weights), dtype=np.float64))

    def of_clips(self, chosen: NDArray[np.bool_]) -> LogLinearPool:
        return LogLinearPool(self.prior[chosen], self.lifts[:, chosen], self.truth[chosen])

    def fit(self, start: Doubles, pull: float, allowed: NDArray[np.bool_] | None = None) -> Doubles:
        """The likeliest weights that are not negative. With few clips, `pull` holds them near
        `start`. Sources that are not `allowed` get 0."""
        from scipy.optimize import minimize  # slow to import

        count = len(self.truth)

        def objective(weights: Doubles) -> tuple[float, Doubles]:
            log_odds, moved = self.log_odds(weights), weights - start
            loss = pull * (moved @ moved) / 2 - np.sum(self.truth * log_odds, dtype=np.float64)
            slope = pull * moved + np.tensordot(self.lifts, np.exp(log_odds) - self.truth, 2)
            return float(loss) / count, slope / count

        free = np.ones(len(start), bool) if allowed is None else allowed
        bounds = [(0, None if one else 0) for one in free]
        found = minimize(objective, start * free, jac=True, bounds=bounds, tol=1e-6)
        return np.asarray(found.x, np.float64).round(4)


def chance_of_any(share: float, breadth: float) -> float:
    """The chance that a clip has one of some labels, given their share of its `breadth` labels."""
    return float(1 - (1 - min(share, 1.0)) ** breadth)


def fit_breadth(shares: Floats, right: NDArray[np.bool_]) -> float:
    """The breadth under which these shares best foretell which answers were right."""
    tried = np.geomspace(1, 12, 60)
    miss = np.clip((1 - np.minimum(shares, 1))[:, None] ** tried, 1e-4, 1 - 1e-4)
    likelihood = np.log(np.where(right[:, None], 1 - miss, miss)).sum(axis=0)
    return round(float(tried[likelihood.argmax()]), 2)

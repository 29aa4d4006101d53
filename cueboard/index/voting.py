"""How a point in a fitted space becomes probabilities over the labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cueboard.core.records import Doubles, Floats
from cueboard.scoring.lexicon import FAMILIES, family_of

_FEW_LABELS = 12
_OWN_AXES = 96
_SHARED_AXES = 96
_IMAGINED_VOTERS = 2  # who vote by the base rates, so that no label is ruled out


@dataclass(frozen=True)
class Voting:
    """Three readings are multiplied. The point itself is a vote by all precedent, each weighted by
    the regression: one for labels, one for their families. The nearest precedents then correct
    it with the labels they really have. Neighbours alone were 1 to 4 points less accurate on small
    sets, and the point alone was poor on rare labels."""

    base: Floats
    """Each label's share in this channel; 0 for a label it has never seen."""
    codes: Floats
    """Each label's direction in the space."""
    families: Floats
    """Each label's family, on the space's last axes. With few labels there are none."""
    softness: Floats
    strengths: Doubles

    def readings(self, points: Floats, tallies: Floats) -> Floats:
        """As log-ratios to the base rates. `tallies` sums the neighbours' labels."""
        of_labels, of_families = np.split(points, [self.codes.shape[1]], axis=-1)
        by_label = self._ratio(self.base, of_labels @ self.codes.T)
        by_family = self._ratio(self.base @ self.families, of_families) @ self.families.T
        voters = tallies.sum(axis=-1, keepdims=True) + _IMAGINED_VOTERS
        nearest = np.log((tallies / np.maximum(self.base, 1e-9) + _IMAGINED_VOTERS) / voters)
        return np.asarray(np.array([by_label, by_family, nearest]) * (self.base > 0), np.float32)

    def lifts(self, points: Floats, tallies: Floats) -> Floats:
        """The log-ratio of each label's probability to its base rate."""
        lifts = np.tensordot(self.strengths.astype(np.float32), self.readings(points, tallies), 1)
        lifts -= lifts.max(axis=-1, keepdims=True)
        lifts -= np.log(np.maximum(np.exp(lifts) @ self.base, 1e-30))[..., None]
        return np.asarray(lifts * (self.base > 0), np.float32)

    def _ratio(self, base: Floats, shift: Floats) -> Floats:
        """The regression is linear, so its shares can fall below 0 and are bent back above it."""
        moved, usual = (np.logaddexp(0, one / self.softness) + 1e-6 for one in (base + shift, base))
        return np.asarray(np.log(moved / usual))


def family_codes(labels: Sequence[str], counts: Floats) -> Floats:
    """Free-text labels are each too rare to learn from; the lexicon's families are not."""
    kinds = [family if (family := family_of(label)) in FAMILIES else "" for label in labels]
    codes = np.array(kinds)[:, None] == np.array([*FAMILIES, ""])
    used = (counts @ codes > 0) & (np.count_nonzero(counts) > _FEW_LABELS)
    return np.asarray(codes[:, used], np.float32)


def label_codes(counts: Floats) -> Floats:
    """Common labels get an axis each. A long tail shares further axes, in random directions."""
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    if len(ranked) <= _OWN_AXES + _SHARED_AXES:
        own, tail = ranked, ranked[:0]
    else:
        own, tail = ranked[:_OWN_AXES], ranked[_OWN_AXES:]
    codes = np.zeros((len(counts), len(own) + _SHARED_AXES * bool(len(tail))), np.float32)
    codes[own, np.arange(len(own))] = 1
    signs = np.random.default_rng(0).choice([-1, 1], (len(tail), codes.shape[1] - len(own)))
    codes[tail, len(own) :] = signs / _SHARED_AXES**0.5
    return codes

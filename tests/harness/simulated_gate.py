"""The gates on simulated development sets, where each patch's true effect is known.

A clip's margin is normal, and it is right where that is positive. A patch shifts the margins by
its effect, and mixes in fresh noise until the given share of the answers flips.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, owens_t

from cueboard.core.records import Doubles
from cueboard.repair.gate import Gate, Kind, Scores

ACCURACY = 0.6
ROUNDS, PATCHES_A_ROUND = 3, 3
SPREAD_OF_SMALL_EFFECTS = 0.02


@dataclass(frozen=True)
class Patch:
    effect: float
    likeness: float
    """The correlation between the margins before and after it."""
    noise: Doubles
    doubt: float = 1.0
    """A factor on the margins of wrong answers, which changes no hit."""


@dataclass
class SimulatedBench:
    rng: np.random.Generator
    size: int
    probabilities: bool

    def __post_init__(self) -> None:
        self._noise = self.rng.normal(size=self.size)

    def patch(self, effect: float, flips: float, likeness: float | None = None) -> Patch:
        return Patch(effect, likeness or _likeness(effect, flips), self.rng.normal(size=self.size))

    async def scores(self, patches: Sequence[Patch], clips: int) -> Scores:
        noise = self._noise
        for patch in patches:
            noise = patch.likeness * noise + (1 - patch.likeness**2) ** 0.5 * patch.noise
        margins = ndtri(ACCURACY + sum(patch.effect for patch in patches)) + noise[:clips]
        hits = (margins > 0).astype(float)
        margins *= np.where(hits, 1, np.prod([patch.doubt for patch in patches]))
        return Scores(hits, margins if self.probabilities else margins * np.nan, hits, hits)

    async def defects(self, patches: Sequence[Patch], of: Patch) -> None:
        return None


@cache
def _likeness(effect: float, flips: float) -> float:
    """By Owen's formula for two correlated normals falling on opposite sides of their bounds."""
    h, k = ndtri(ACCURACY), ndtri(ACCURACY + effect)

    def flipped(r: float) -> float:
        root = (1 - r * r) ** 0.5
        return float(2 * (owens_t(h, (k - r * h) / h / root) + owens_t(k, (h - r * k) / k / root)))

    return float(brentq(lambda r: flipped(r) - flips, 0, 1 - 1e-9))


async def fates(
    kind: Kind,
    effect: float,
    tried: int,
    *,
    probabilities: bool,
    doubt: float = 1,
    repeats: int = 4000,
) -> dict[str, float]:
    """Of a patch that flips a fifth of 240 answers, when the others tried with it are useless."""
    rng, counts = np.random.default_rng(0), Counter[str]()
    for _ in range(repeats):
        bench = SimulatedBench(rng, 240, probabilities)
        gate = Gate[Patch](kind, bench, candidates=tried)
        patches = [replace(bench.patch(effect, 0.2), doubt=doubt)]
        patches += [bench.patch(0, 0.2) for _ in range(tried - 1)]
        rulings = {n: await gate.judge(patches[n]) for n in rng.permutation(tried).tolist()}
        await gate.judge_small_together()
        counts.update(
            gain=rulings[0].verdict == "gain", kept=any(p is patches[0] for p in gate.kept)
        )
    return {fate: counts[fate] / repeats for fate in ("gain", "kept")}


async def net_gain(
    kind: Kind, clips: int, flips: float, *, probabilities: bool, repeats: int = 2000
) -> float:
    """The mean true gain of what is kept from small patches, as often harmful as helpful."""
    rng, total = np.random.default_rng(0), 0.0
    for _ in range(repeats):
        bench = SimulatedBench(rng, clips, probabilities)
        gate = Gate[Patch](kind, bench)
        for effects in rng.normal(0, SPREAD_OF_SMALL_EFFECTS, (ROUNDS, PATCHES_A_ROUND)):
            gate.candidates += len(effects)
            for effect in effects:
                await gate.judge(bench.patch(effect, flips, _likeness(0, flips)))
            await gate.judge_small_together()
        total += sum(patch.effect for patch in gate.kept)
    return total / repeats

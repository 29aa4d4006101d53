"""The gate: whether the development clips support a patch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from cueboard.core.records import Doubles, Record
from cueboard.scoring.label_sets import harmonic_mean

Kind = Literal["paired", "paper", "none"]
Verdict = Literal["gain", "cleared", "promising", "passed", "unproven", "loss"]
KEPT: tuple[Verdict, ...] = ("gain", "cleared", "promising", "passed")

_FALSE_GAINS = 0.04  # under 5%, since the normal approximation runs a little high
_POWER, _USUAL_FLIPS = 0.8, 0.2
_CLEAR_LOSER, _NO_COST, _SMALL, _TOGETHER = -2.0, -1.0, 0.5, 0.84  # in standard errors
_MOST_COST = 0.02
_FEWEST_TO_STOP = 30
_SMOOTHING = 0.5  # of the median margin


@dataclass(frozen=True)
class Scores:
    """For each development clip. A failed clip has 0 in all, and a margin of minus infinity."""

    hits: Doubles
    """1 for a right first label; with wheels, the clip's level-1 F."""
    margins: Doubles
    """The right label's log-odds over the best wrong one; NaN where there are no odds."""
    precisions: Doubles
    recalls: Doubles
    failed: int = 0

    @property
    def f(self) -> float:
        return float(harmonic_mean(self.precisions.mean(), self.recalls.mean()))

    @property
    def smoothed(self) -> Doubles:
        """Hits with a near miss counted as almost half of one, which takes out much of the noise.
        The scale is the system's own, so one that only grows surer of itself gains nothing."""
        if not (finite := self.margins[np.isfinite(self.margins)]).size:
            return self.hits
        scale = max(_SMOOTHING * float(np.median(np.abs(finite))), 1e-9)
        soft = (1 + np.tanh(self.margins / scale / 2)) / 2
        return np.where(np.isnan(self.margins), self.hits, soft)


class Bench[Tried](Protocol):
    size: int

    async def scores(self, patches: Sequence[Tried], clips: int) -> Scores:
        """Of the first development clips, with these patches on the starting state."""

    async def defects(self, patches: Sequence[Tried], of: Tried) -> NDArray[np.bool_] | None:
        """Which clips show the defect that a patch is aimed at; None if no check can tell."""


class Ruling(Record):
    verdict: Verdict
    clips: int
    """How many development clips it took."""
    before: float
    after: float
    """The mean hit; under the paper's gate, F."""
    z: float
    """The difference in hits, in standard errors."""
    smoothed_z: float
    failed: tuple[int, int] = (0, 0)
    """The clips that got no answer, before and after."""
    defect: tuple[int, int] | None = None
    """The clips that show it, before and after, where they were counted."""

    @property
    def costs_little(self) -> bool:
        return self.after > self.before - _MOST_COST


@dataclass
class Gate[Patch]:
    kind: Kind
    bench: Bench[Patch]
    kept: list[Patch] = field(default_factory=list)
    candidates: int = 0
    """All that have been or are about to be tried. Each raises the bar for a gain."""
    small: list[Patch] = field(default_factory=list)

    async def judge(self, patch: Patch) -> Ruling:
        """An `unproven` patch that looks helpful is set aside for `judge_small_together`."""
        ruling = await self._compare([patch])
        if ruling.verdict == "unproven":
            # Hits alone can prove a gain: smoothed ones also rise if errors only grow less sure.
            if ruling.z >= bar(self.candidates):
                ruling = ruling.model_copy(update={"verdict": "gain"})
            elif ruling.smoothed_z > _NO_COST and ruling.costs_little:
                ruling = await self._by_its_defect(patch, ruling)
        if ruling.verdict in KEPT:
            self.kept.append(patch)
        elif ruling.verdict == "unproven" and ruling.smoothed_z >= _SMALL:
            self.small.append(patch)
        return ruling

    async def judge_small_together(self) -> tuple[list[Patch], Ruling] | None:
        """They were picked for looking good on these clips, so they are never called a gain."""
        small, self.small = self.small, []
        if not small:
            return None
        ruling = await self._compare(small)
        if ruling.smoothed_z >= _TOGETHER and ruling.costs_little:
            ruling = ruling.model_copy(update={"verdict": "promising"})
            self.kept += small
        return small, ruling

    async def _compare(self, patches: Sequence[Patch]) -> Ruling:
        size = self.bench.size
        early = [part for part in (size // 4, size // 2) if part >= _FEWEST_TO_STOP]
        for clips in (*early, size) if self.kind == "paired" else (size,):
            before = await self.bench.scores(self.kept, clips)
            after = await self.bench.scores([*self.kept, *patches], clips)
            z = _standard_errors(after.hits - before.hits)
            smoothed_z = _standard_errors(after.smoothed - before.smoothed)
            if lost := smoothed_z < _CLEAR_LOSER and z < _NO_COST:
                break
        verdict: Verdict = "loss" if lost else "unproven"
        was, now = float(before.hits.mean()), float(after.hits.mean())
        if self.kind != "paired":
            was, now = before.f, after.f
            verdict = "passed" if self.kind == "none" or now >= was - 1e-12 else "loss"
        return Ruling(
            verdict=verdict,
            clips=clips,
            before=was,
            after=now,
            z=round(z, 2),
            smoothed_z=round(smoothed_z, 2),
            failed=(before.failed, after.failed),
        )

    async def _by_its_defect(self, patch: Patch, ruling: Ruling) -> Ruling:
        before = await self.bench.defects(self.kept, patch)
        after = None if before is None else await self.bench.defects([*self.kept, patch], patch)
        if before is None or after is None:
            return ruling
        mended, broken = int(np.sum(before & ~after)), int(np.sum(after & ~before))
        changed = mended + broken
        by_chance = sum(math.comb(changed, n) for n in range(broken + 1)) / 2**changed
        cleared = by_chance <= _FALSE_GAINS and 2 * after.sum() <= before.sum()
        counts = int(before.sum()), int(after.sum())
        verdict = "cleared" if cleared else ruling.verdict
        return ruling.model_copy(update={"verdict": verdict, "defect": counts})


def bar(candidates: int) -> float:
    return NormalDist().inv_cdf(1 - _FALSE_GAINS / max(candidates, 1))


def smallest_gain(clips: int, candidates: int) -> float:
    """What hits alone show four times in five, for a patch that changes a fifth of the answers."""
    return (bar(candidates) + NormalDist().inv_cdf(_POWER)) * math.sqrt(_USUAL_FLIPS / clips)


def _standard_errors(differences: Doubles) -> float:
    """The spread is taken about 0, and is at least half a clip, so that neither a few changes
    nor many minute ones can look certain."""
    return float(differences.sum()) / math.sqrt(float(np.sum(differences**2)) + 0.25)

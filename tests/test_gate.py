import asyncio

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cueboard.repair.gate import Gate, Scores, smallest_gain
from tests.harness.simulated_gate import fates, net_gain

MARGINS = st.lists(st.floats(-5, 5).filter(bool), min_size=10, max_size=200).map(np.array)


class Bench:
    """A patch is a function of the margins. The first few clips may show a defect."""

    def __init__(self, margins, defective=lambda patches: None):
        self.size, self.margins, self.defective, self.read = len(margins), margins, defective, 0

    async def scores(self, patches, clips):
        margins = self.margins
        for patch in patches:
            margins = patch(margins)
        self.read = max(self.read, clips)
        hits = (margins[:clips] > 0).astype(float)
        return Scores(hits, margins[:clips], hits, hits)

    async def defects(self, patches, of):
        count = self.defective(patches)
        return None if count is None else np.arange(self.size) < count


def ruling(bench, patch, kind="paired"):
    return asyncio.run(Gate(kind, bench, candidates=1).judge(patch))


def normal(size):
    return np.random.default_rng(0).normal(0.2, 1, size)


@pytest.mark.integration
@pytest.mark.parametrize("doubt", [0.5, 1, 2])
def test_useless_patches_rarely_pass_as_gains_and_real_ones_mostly_do(doubt):
    def gains(effect, tried):
        shares = fates("paired", effect, tried, probabilities=True, doubt=doubt, repeats=2000)
        return asyncio.run(shares)["gain"]

    assert gains(0, 1) <= 0.05
    assert gains(0.08, 1) >= 0.8
    assert gains(0.08, 5) >= 0.6


@pytest.mark.integration
@pytest.mark.parametrize("clips", [60, 240])
def test_small_patches_gain_at_least_what_they_do_under_the_papers_gate(clips):
    ours, papers = (
        asyncio.run(net_gain(kind, clips, 0.1, probabilities=True, repeats=400))
        for kind in ("paired", "paper")
    )
    assert ours >= papers > 0


@given(MARGINS, st.floats(0.1, 10))
def test_growing_surer_of_the_same_answers_is_no_gain(margins, factor):
    found = ruling(Bench(margins), lambda own: own * factor)
    assert (found.verdict, found.smoothed_z) == ("unproven", 0)


@given(MARGINS, st.floats(-3, 3))
def test_a_gain_has_more_hits_and_the_papers_gate_goes_by_f_alone(margins, shift):
    paired, papers = (
        ruling(Bench(margins), lambda own: own + shift, k) for k in ("paired", "paper")
    )
    assert paired.verdict != "gain" or paired.after > paired.before
    fell = np.sum(margins + shift > 0) < np.sum(margins > 0)
    assert papers.verdict == ("loss" if fell else "passed")


def test_a_minute_change_is_not_a_gain_however_regular():
    assert ruling(Bench(normal(240)), lambda own: own + 0.002).verdict == "unproven"


def test_a_clear_loser_is_stopped_early():
    bench = Bench(normal(240))
    assert (ruling(bench, lambda own: own - 1).verdict, bench.read) == ("loss", 60)
    assert ruling(bench, lambda own: own - 1, "none").verdict == "passed"


@pytest.mark.parametrize(
    ("before", "after", "shift", "verdict"),
    [(20, 2, 0, "cleared"), (20, 15, 0, "unproven"), (2, 0, 0, "unproven"), (20, 2, -0.5, "loss")],
)
def test_a_patch_that_removes_its_defect_at_no_cost_is_no_gain(before, after, shift, verdict):
    bench = Bench(normal(100), lambda patches: after if patches else before)
    assert ruling(bench, lambda own: own + shift).verdict == verdict


def test_small_patches_are_kept_together_and_not_called_a_gain():
    gate = Gate("paired", Bench(normal(240)), candidates=3)

    async def round_of_three():
        alone = [await gate.judge(lambda own: own + 0.006) for _ in range(3)]
        return alone, await gate.judge_small_together()

    alone, (small, together) = asyncio.run(round_of_three())
    assert {one.verdict for one in alone} == {"unproven"}
    assert (together.verdict, len(small), gate.kept) == ("promising", 3, small)


def test_near_misses_do_not_make_up_for_lost_hits():
    gate = Gate("paired", Bench(np.array([0.1] * 2 + [3.0] * 8 + [-3.0] * 6)), candidates=1)
    asyncio.run(gate.judge(lambda own: np.where(own < 1, -0.1, own)))
    _, together = asyncio.run(gate.judge_small_together())
    assert (together.smoothed_z > 1, together.after < together.before, gate.kept) == (
        True,
        True,
        [],
    )


def test_the_smallest_gain_is_one_that_hits_alone_show_four_times_in_five():
    effect = smallest_gain(240, 1)
    shares = asyncio.run(fates("paired", effect, 1, probabilities=False, repeats=1000))
    assert shares["gain"] == pytest.approx(0.8, abs=0.05)

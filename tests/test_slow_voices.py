"""Floors under docs/results.md: the voice cues of held-out actors."""

import pytest

from tests.harness.voices import Voices

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def voices(shared, tmp_path_factory):
    return Voices(shared / "data", tmp_path_factory.mktemp("voices"))


def share(rate):
    return rate.hits / rate.tries


@pytest.mark.parametrize("decibels", [-15, 15])
def test_gain_changes_cues_only_by_rounding(voices, decibels):
    assert share(voices.same_at(decibels)) >= 0.94


def test_women_at_rest_are_not_called_high_pitched(voices):
    called = voices.high_at_rest()
    assert share(called["women"]) <= min(0.05, share(called["men"]) + 0.02)


@pytest.mark.parametrize("by_telephone", [False, True])
def test_effort_is_what_made_a_voice_louder(voices, by_telephone):
    rate = voices.effort_agrees(by_telephone=by_telephone)
    assert rate.tries >= 8
    assert share(rate) >= 0.85


def test_the_word_named_is_the_one_stressed(voices):
    rates = voices.stressed()
    assert share(rates["named"]) >= 0.15
    assert share(rates["named rightly"]) >= 0.85


def test_false_cues_are_found_and_true_ones_pass(voices):
    for name, rate in voices.planted().items():
        assert share(rate) >= (0.97 if "must pass" in name else 0.9), name
    assert voices.faulted().hits == 0

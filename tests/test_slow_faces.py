"""Floors under docs/results.md: the face cues, with the landmarker and without."""

import pytest

from tests.harness import faces
from tests.harness.faults import FACE_CUES
from tests.harness.shared_models import without_shared_models
from tests.harness.verifier import planted_in

pytestmark = pytest.mark.slow


def test_cues_agree_with_how_people_coded_the_photographs(figures):
    rates = faces.on_photographs(faces.photographs(figures), held_out=False)
    shares = {title: rate.hits / rate.tries for title, rate in rates.items()}
    assert shares["smiling or not, rightly"] >= 0.92
    assert shares["GENKI given raised brows"] <= 0.08
    assert shares["GENKI given closed eyes"] <= 0.04
    assert shares["closed eyes called closed"] >= 0.8
    assert shares["closed eyes called open"] <= 0.02


def test_without_the_landmarker_less_is_said_and_as_truly(figures):
    with without_shared_models():
        rates = faces.on_photographs(faces.photographs(faces.apart(figures)), held_out=False)
    shares = {title: rate.hits / rate.tries for title, rate in rates.items()}
    assert shares["smiling or not, rightly"] >= 0.92
    assert shares["GENKI given raised brows"] <= 0.08
    assert shares["GENKI given closed eyes"] <= 0.02
    assert shares["closed eyes called closed"] >= 0.2
    assert shares["closed eyes called open"] <= 0.02


def test_emotional_clips_get_an_action_more_often_than_calm_ones(figures):
    rates = faces.with_an_action(figures, "train")
    assert rates["emotional"].hits >= 0.8 * rates["emotional"].tries
    assert rates["neutral"].hits <= 0.6 * rates["neutral"].tries


def test_false_face_cues_are_found_and_true_ones_pass(figures):
    run = faces.acted(figures, "train")
    rates, own = planted_in(run, FACE_CUES), faces.passed(run)
    # A slight one may be there though no claim states it.
    floors = {"an action seen nowhere in the clip": 0.8, "one seen nowhere, in free text": 0.7}
    for name, rate in rates.items():
        assert rate.hits >= floors.get(name, 0.95) * rate.tries >= 15, name
    assert own.hits >= 0.97 * own.tries

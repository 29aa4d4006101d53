"""One person is one speaker, however the name is written."""

import numpy as np
import pytest
from synthetic import learnt

from cueboard.core.turns import same_speaker
from cueboard.pipeline.speaker_baselines import Heard, SpeakerBaselines
from cueboard.scoring.bootstrap import Resampling
from cueboard.scoring.folds import assign_folds

SPELLINGS = [
    ("Ann", "ANN"),
    ("Ann", "ann :"),
    ("Zo\u00eb", "ZOE\u0308"),
    ("I\u015f\u0131k", "I\u015eIK"),
]
pytestmark = pytest.mark.parametrize(("name", "also"), SPELLINGS)


def test_folds_and_draws_keep_a_speaker_whole(name, also):
    speakers = [name, also, "Bo", "Zoe"]
    folds = assign_folds(speakers, list("abcd"), 4)
    assert (folds[0] == folds[1], len(set(folds))) == (True, 3)
    draws = Resampling(speakers).scores([lambda counts: {"gap": counts[:, 0] - counts[:, 1]}])
    assert (Resampling(speakers).speakers, draws["gap"].any()) == (3, False)
    assert Resampling([name, also]).speakers == 0
    assert same_speaker(name, also)


def test_a_speaker_has_one_baseline(name, also):
    baselines = SpeakerBaselines()
    for level, spelling in enumerate([name, also, name, also]):
        baselines.add(spelling, Heard([np.full(2, level, np.float32)], []))
    assert baselines.too_brief() == [name]
    baselines.add(also, Heard([np.full(2, 4, np.float32)], []))
    assert baselines.of(name).voice.tolist() == baselines.of(also).voice.tolist() == [2, 2]


def test_an_index_counts_and_centres_a_speaker_once_and_keeps_the_names(name, also):
    speakers = [name, also] * 3 + ["Bo"] * 6
    voices = np.random.default_rng(0).normal(size=(12, 20))
    index = learnt(np.arange(12) % 2, speakers, voice=voices)
    assert (index.summary.speakers, index.summary.channels["speaker_voice"].entries) == (2, 12)
    assert {index.entry(number).speaker for number in range(12)} == {name, also, "Bo"}

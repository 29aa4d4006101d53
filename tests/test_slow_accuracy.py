"""Floors under the figures of docs/results.md, and indexes at the extremes of size."""

import numpy as np
import pytest
from support import read_rows, votes_changed_by_each_swap, write_manifest
from synthetic import answers, learnt

import cueboard
from cueboard.scoring.lexicon import FAMILIES
from tests.harness.corpora import CREMA

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("check", "score", "floor"),
    [
        ("crema", "accuracy", 0.70),
        ("crema-baseline", "accuracy", 0.79),
        ("ravdess", "accuracy", 0.70),
        ("fer", "accuracy", 0.56),
        ("meld", "weighted_f1", 0.57),
        ("starter-librispeech", "accuracy", 0.80),
        ("starter-ravdess", "accuracy", 0.40),
    ],
)
def test_the_floor_is_reached(figures, check, score, floor):
    result = figures.scores(check)
    assert result.score(score) >= floor
    assert result.failed == result.missing == ()


def test_confidence_is_honest_with_precedent_of_the_same_kind(figures):
    assert figures.scores("crema").ece <= 0.05


def test_context_does_no_harm_on_meld(figures):
    assert figures.scores("meld").weighted_f1 >= figures.scores("meld-alone").weighted_f1


def test_open_labels_beat_the_best_constant_set(figures):
    result = figures.scores("goemotions")
    assert result.score("level1_f") - result.constant["level1_f"].score >= 0.25


@pytest.mark.parametrize("check", ["starter-ravdess", "videos-full", "videos-quick"])
def test_the_starter_is_not_too_sure_of_itself(figures, check):
    result = figures.scores(check)
    assert result.mean_confidence - result.accuracy <= 0.15


def test_a_weak_model_does_not_spoil_the_answer(figures):
    assert figures.scores("240-full", against="240-quick").against["accuracy"].difference >= -0.01


def test_a_swap_changes_only_that_signals_votes_under_full(shared, tmp_path):
    changed = votes_changed_by_each_swap(shared, tmp_path, precision="float32", face_frames=1)
    assert {swap: sources - {"integrator"} for swap, sources in changed.items()} == {
        "sound": {"acoustic", "precedent:voice"},
        "picture": {"visual", "precedent:face"},
        "words": {"lexical", "precedent:words"},
    }


def test_twenty_clips_are_better_than_none(shared, tmp_path):
    rows = read_rows(shared / "data/crema-d/train.csv")[::223]
    assert len(rows) == 20
    cueboard.build_index(write_manifest(tmp_path / "m.csv", rows), tmp_path / "index")
    dev, options = shared / "data/crema-d/dev-240.csv", {"method": "quick", "labels": CREMA}
    result = cueboard.evaluate(
        cueboard.run(dev, tmp_path / "run", index=tmp_path / "index", **options), dev
    )
    print(result.accuracy, result.mean_confidence)
    assert result.intervals["accuracy"][0] > 1 / 6
    assert result.mean_confidence - result.accuracy <= 0.15


def test_five_thousand_rows_with_eight_hundred_free_text_labels(tmp_path):
    rng = np.random.default_rng(0)
    words = [word for family in FAMILIES.values() for word in family.adjectives.split()]
    degrees = [
        "",
        "a bit ",
        "deeply ",
        "secretly ",
        "very ",
        "rather ",
        "oddly ",
        "half ",
        "still ",
    ]
    labels = [degree + word for degree in degrees for word in rng.permutation(words)][:800]
    shares = 1 / np.arange(1, 801)
    rows = []
    for n in range(5300):
        own = rng.choice(labels, rng.integers(1, 4), replace=False, p=shares / shares.sum())
        own = [labels[n], *own[1:]] if n < 800 else own.tolist()
        rows.append({"text": f"On day {n} I felt {own[0]}.", "openset": str(list(map(str, own)))})
    train, dev = (
        write_manifest(tmp_path / "t.csv", rows[:5000]),
        write_manifest(tmp_path / "d.csv", rows[5000:]),
    )
    assert len(cueboard.build_index(train, tmp_path / "index").summary.prior) == 800
    run = cueboard.run(dev, tmp_path / "run", method="quick", index=tmp_path / "index")
    result = cueboard.evaluate(run, dev)
    print(result.accuracy, result.constant["accuracy"], result.ece)
    assert result.accuracy > result.constant["accuracy"].score + 0.25
    assert result.ece < 0.15


def test_a_hundred_thousand_entries(monkeypatch):
    # A shard's fit takes cubic time, and GoEmotions already fills two of the usual size.
    monkeypatch.setattr("cueboard.index.metric._SHARD_ROWS", 2_500)
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 7, 100_500)
    vectors = rng.standard_normal((len(classes), 512), np.float32)
    vectors += 0.1 * rng.standard_normal((7, 512), np.float32)[classes]
    index = learnt(classes[:100_000], np.arange(100_000) // 50, voice=vectors[:100_000])
    accuracy = np.mean(answers(index, "voice", vectors[100_000:]) == classes[100_000:].astype(str))
    assert accuracy > 0.7
    assert accuracy == pytest.approx(index.summary.accuracy, abs=0.05)

"""What an index learns, on made-up vectors."""

import numpy as np
import pytest
from synthetic import NO_COPIES, answers, learnt, noisy

from cueboard.index import metric
from cueboard.index.metric import unit
from cueboard.index.nearest import Nearest
from cueboard.index.search import Query
from cueboard.media.identity import identify_text
from cueboard.scoring.lexicon import FAMILIES, family_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_fused_search_is_exact_and_skips_every_copy_of_the_clip(rng):
    text, picture = (unit(rng.normal(size=(300, size))) for size in (8, 5))
    query = {"description": text[0], "picture": picture[0].copy()}
    picture[1::2] = np.nan
    scores = (text @ text[0] + np.nan_to_num(picture @ picture[0])) / 2
    ranked = np.argsort(-scores).tolist()
    clips = ["me" if n in ranked[:40] else n for n in range(300)]
    index = learnt([[]] * 300, clips=clips, description=text, picture=picture)
    found = index.search([Query(identify_text("me"), query)], 5)[0].fused
    assert [int(index.entry(one.number).name) for one in found] == ranked[40:45]
    assert [one.similarity for one in found] == pytest.approx(scores[ranked[40:45]], abs=1e-5)


@pytest.mark.parametrize("shard", [10_000, 150])
def test_the_metric_finds_the_labels_under_louder_nuisance(rng, monkeypatch, shard):
    monkeypatch.setattr(metric, "_SHARD_ROWS", shard)
    classes = rng.integers(0, 4, 600)
    vectors = noisy(rng, classes, signal=1.5)
    plain = classes[(unit(vectors[400:]) @ unit(vectors[:400]).T).argmax(axis=1)]
    index = learnt(classes[:400], voice=vectors[:400])
    assert np.mean(plain == classes[400:]) < 0.7
    assert np.mean(answers(index, "voice", vectors[400:]) == classes[400:].astype(str)) > 0.9
    usual, strange = (
        index.read("voice", [one.astype(np.float32)], [NO_COPIES], 5)[0].familiarity
        for one in (vectors.mean(axis=0), vectors[0] + 100)
    )
    assert (usual, strange < 0.1) == (1, True)


def test_held_out_points_equal_a_fit_without_their_fold(rng, monkeypatch):
    monkeypatch.setattr(metric, "_RIDGES", (0.8,))
    vectors, targets = (rng.normal(size=(60, size)).astype(np.float32) for size in (30, 3))
    folds = np.arange(60) % 4
    fitted, points = metric.fit_metric(lambda rows: vectors[rows], targets, folds)
    features = np.c_[((vectors - fitted.centre) / fitted.spread).clip(-3, 3) / 30**0.5, np.ones(60)]
    known, held = features[folds != 2], features[folds == 2]
    direct = np.linalg.solve(known.T @ known + 0.8 * np.eye(31), known.T @ targets[folds != 2])
    assert points[folds == 2] == pytest.approx(held @ direct, abs=5e-3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kinds", [12, 600])
def test_a_channel_that_carries_nothing_gets_no_weight(seed, kinds):
    rng = np.random.default_rng(seed)
    classes, sentences = rng.integers(0, 6, 600), rng.normal(size=(kinds, 40))
    words = sentences[np.arange(600) % kinds]
    channels = learnt(classes, voice=noisy(rng, classes, signal=1), words=words).summary.channels
    assert (channels["words"].weight, channels["voice"].weight > 0.5) == (0, True)


def test_a_channel_that_only_knows_the_speaker_gets_no_weight(rng):
    speakers = np.arange(600) // 10
    classes = rng.integers(0, 4, 60)[speakers]
    voices = rng.normal(size=(60, 100))[speakers] + 0.3 * rng.normal(size=(600, 100))
    assert learnt(classes, voice=voices).summary.channels["voice"].accuracy > 0.95
    assert learnt(classes, speakers, voice=voices).summary.channels["voice"].weight == 0


def test_copies_of_a_clip_under_other_speakers_do_not_vouch_for_it(rng):
    classes, vectors = (
        np.tile(rng.integers(0, 4, 200), 2),
        np.tile(rng.normal(size=(200, 500)), (2, 1)),
    )
    index = learnt(classes, rng.integers(0, 30, 400), np.arange(400) % 200, voice=vectors)
    assert index.summary.channels["voice"].weight == 0


@pytest.mark.integration
@pytest.mark.parametrize("count", [332, 1500])
def test_free_text_labels_teach_nearly_as_much_as_their_families(rng, count):
    families = list(FAMILIES)[1:]
    classes = rng.integers(0, 6, count + 300)
    vectors = rng.normal(size=(len(classes), 200)) + 0.17 * rng.normal(size=(6, 200))[classes]
    heads = np.array(families)[classes]
    free = [
        [
            *rng.choice(FAMILIES[head].adjectives.split(), 2, replace=False),
            f"odd {rng.integers(600)}",
        ]
        for head in heads
    ]
    plain, wordy = (learnt(labels[:count], voice=vectors[:count]) for labels in (heads, free))
    plainly, wordily = (
        np.mean(
            [family_of(one) for one in answers(index, "voice", vectors[count:])] == heads[count:]
        )
        for index in (plain, wordy)
    )
    assert wordy.summary.channels["voice"].weight > 0.5
    assert wordily > plainly - 0.08


def test_two_channels_that_say_the_same_share_their_weight(rng):
    classes = rng.integers(0, 4, 800)
    vectors = rng.normal(size=(800, 50)) + 0.2 * rng.normal(size=(4, 50))[classes]
    alone = learnt(classes, voice=vectors).summary.channels["voice"].weight
    twice = learnt(classes, voice=vectors, face=vectors).summary.channels
    assert twice["voice"].weight + twice["face"].weight == pytest.approx(alone, abs=0.05)


def test_a_clip_in_the_index_is_read_as_if_its_label_were_unknown(rng):
    classes = rng.integers(0, 2, 200)
    vectors = rng.normal(size=(200, 2000)) + 0.03 * rng.normal(size=(2, 2000))[classes]
    index = learnt(classes, voice=vectors)
    labels, right = list(index.summary.prior), []
    for n, vector in enumerate(vectors.astype(np.float32)):
        (reading,) = index.read("voice", [vector], index.copies_of([identify_text(str(n))]), 5)
        right.append(labels[reading.shares.argmax()] == str(classes[n]))
    assert np.mean(answers(index, "voice", vectors) == classes.astype(str)) > 0.95
    assert np.mean(right) == pytest.approx(index.summary.channels["voice"].accuracy, abs=0.04)


@pytest.mark.parametrize("count", [1, 2, 20])
@pytest.mark.parametrize("kinds", [1, 2, 6])
def test_a_tiny_index_builds_and_answers(rng, count, kinds):
    classes = np.arange(count + 30) % kinds
    vectors = rng.normal(size=(len(classes), 300)) + rng.normal(size=(kinds, 300))[classes]
    found = answers(learnt(classes[:count], voice=vectors[:count]), "voice", vectors[count:])
    assert set(found) <= set(classes[:count].astype(str))
    assert count < 20 or np.mean(found == classes[count:].astype(str)) > 0.9


@pytest.mark.integration
def test_rare_labels_are_favoured_only_where_one_label_swamps_them(rng):
    def boost(shares):
        classes = rng.choice(4, 3000, p=shares)
        vectors = rng.normal(size=(3000, 20)) + 0.15 * rng.normal(size=(4, 20))[classes]
        return learnt(classes, voice=vectors).summary.rarity_boost

    assert boost([0.25] * 4) == 0 < boost([0.55, 0.15, 0.15, 0.15])


def test_breadth_follows_the_number_of_labels_a_clip(rng):
    classes = rng.integers(0, 8, 900)
    vectors = noisy(rng, classes, signal=1)
    triples = [[one, *rng.choice(np.arange(8, 30), 2, replace=False)] for one in classes]
    assert learnt(classes, voice=vectors).summary.label_breadth == 1
    assert learnt(triples, voice=vectors).summary.label_breadth > 2.5


@pytest.mark.parametrize("by", ["product", "distance"])
def test_a_large_search_is_exact_in_a_batch_and_alone(by):
    points, queries = np.split(
        np.random.default_rng(0).normal(size=(9040, 64)).astype("f4"), [9000]
    )
    far = -queries @ points.T + (by == "distance") * np.sum(points**2, axis=1) / 2
    nearest = Nearest(points, by)
    together = nearest.rows(queries, 10)
    assert together.tolist() == np.argsort(far)[:, :10].tolist()
    assert together.tolist() == [nearest.rows(one[None], 10)[0].tolist() for one in queries]

import json
import logging
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from support import cli, write_manifest

import cueboard
from cueboard.scoring.correct import Judge
from cueboard.scoring.evaluation import Labelled, evaluate
from cueboard.scoring.wheels import Wheels

LABEL = st.sampled_from(["happy", "sad", "angry", "calm"])
WORDS = st.lists(
    st.sampled_from(["happy", "sad", "worried", "mad", "neutral", "proud"]), max_size=3
)


def named(cells, **more):
    return {
        f"c{n:03}": Labelled(cell, **{key: values[n] for key, values in more.items()})
        for n, cell in enumerate(cells)
    }


def table(path, **labels):
    return write_manifest(path, [{"name": name, "labels": own} for name, own in labels.items()])


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr("cueboard.scoring.bootstrap._DRAWS", 200)


@pytest.fixture(scope="module")
def tables(wheels):
    return Wheels(wheels)


@pytest.mark.parametrize("year", ["mer2025", "mer2026"])
def test_the_wheel_metric_equals_the_official_programs(shared, year, tmp_path, monkeypatch):
    tables = Wheels(shared / "wheels" / year)
    monkeypatch.setattr("cueboard.api.runs.Wheels", lambda _: tables)
    cases = json.loads((shared / "wheels/oracle_cases.json").read_text(encoding="utf-8"))
    assert len(cases) == 40

    def saved(name, cell):
        if isinstance(cell, str):
            return table(tmp_path / f"{name}.csv", a=cell)
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"name": "a", "labels": cell}))
        return tmp_path / f"{name}.jsonl"

    for case in cases:
        result = cueboard.evaluate(saved("p", case["pred"]), saved("g", case["gold"]), wheels=year)
        for level, scores in result.wheel.items():
            expected = {k: v for k, v in case.get(year, case)[level].items() if v is not None}
            assert scores.model_dump(include=set(expected)) == pytest.approx(expected), case["note"]


def test_precision_and_recall_are_averaged_before_their_f(tables):
    gold, said = named(["sad", "sad,angry", "neutral"]), named(["sad,angry", "sad", "angry"])
    level = evaluate(said, gold, Judge(False, tables)).wheel["level1"]
    assert (level.p, level.r, level.f) == pytest.approx((0.75, 0.75, 0.75))


@given(st.lists(WORDS.filter(bool), min_size=1, max_size=6), WORDS)
def test_no_constant_set_beats_the_best_one(tables, gold, constant):
    def scored(labels):
        return evaluate(named([labels] * len(gold)), named(gold), Judge(False, tables))

    result = scored(constant)
    best = result.constant["level1_f"]
    assert result.wheel["level1"].f <= best.score + 1e-9
    assert scored(list(best.labels)).wheel["level1"].f == pytest.approx(best.score)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(LABEL, LABEL | st.just("")), min_size=1, max_size=25))
def test_closed_scores_equal_scikit_learns(pairs):
    gold, said = zip(*pairs, strict=True)
    result = evaluate(named(said), named(gold), Judge(True))
    assert (result.accuracy, result.weighted_f1, result.unweighted_recall) == pytest.approx(
        (
            metrics.accuracy_score(gold, said),
            metrics.f1_score(gold, said, average="weighted"),
            metrics.balanced_accuracy_score(gold, said),
        )
    )
    assert result.constant["accuracy"].score == max(map(gold.count, gold)) / len(gold)
    assert sum(sum(row.values()) for row in result.confusion.values()) == result.n
    assert all(low <= result.score(name) <= high for name, (low, high) in result.intervals.items())


def test_calibration_error():
    said = named(["sad", "sad", "sad", "happy", ""], confidence=[0.95, 1.0, 0.3, 0.3, None])
    result = evaluate(said, named(["sad"] * 5), Judge(True))
    assert result.ece == pytest.approx((0.05 + 0.4) / 4)
    assert evaluate(named(["sad"]), named(["sad"]), Judge(True)).ece is None


def test_intervals_resample_speakers_and_comparisons_are_paired():
    speakers = [str(n // 20) for n in range(400)]
    said = ["sad" if int(speaker) % 2 else "happy" for speaker in speakers]
    better = ["sad" if n % 20 == 0 else own for n, own in enumerate(said)]
    by_clip = evaluate(named(said), named(["sad"] * 400), Judge(True))
    result = evaluate(
        named(better), named(["sad"] * 400, speaker=speakers), Judge(True), named(said)
    )
    assert np.ptp(result.intervals["accuracy"]) > 3 * np.ptp(by_clip.intervals["accuracy"])
    assert result.against["accuracy"].difference == pytest.approx(0.025)
    assert (
        0 < result.against["accuracy"].interval[0] < result.against["accuracy"].interval[1] < 0.05
    )


@pytest.mark.integration
def test_names_that_do_not_match_are_counted_and_named(tmp_path):
    gold = table(tmp_path / "g.csv", a="Very  Sad", b="happy", c="sad", d="sad", e="")
    said = table(tmp_path / "p.csv", a=" very sad", b="JOYFUL", c="", x="sad")
    done = cli("eval", said, "--gold", gold, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["n"], result["accuracy"]) == (0, 4, 0.5)
    lists = [result[key] for key in ("missing", "failed", "unknown", "unlabelled")]
    assert (lists, "wheel" in result) == ([["d"], ["c"], ["x"], ["e"]], False)
    assert "count as wrong: d" in done.stderr
    assert "own small lexicon" in done.stderr
    assert "own small lexicon" in cli("eval", said, "--gold", gold).stdout


@pytest.mark.integration
@pytest.mark.parametrize(
    ("second", "matching", "accuracy"),
    [
        ("neutral", "exact", 0.5),
        ("neutrality", "lexicon", 0.5),
        ("relaxed", "lexicon", 0),  # it is nearer to calm, and cannot count for both
        ("unsure", "lexicon", 0),
    ],
)
def test_labels_that_the_gold_tells_apart_stay_apart(tmp_path, second, matching, accuracy):
    gold = table(tmp_path / "g.csv", a="calm", b="neutral")
    result = cueboard.evaluate(table(tmp_path / "p.csv", a="neutral", b=second, z="odd"), gold)
    assert (result.matching, result.accuracy) == (matching, accuracy)


@pytest.mark.parametrize("column", ["prediction", "Predicted label", "y_pred"])
def test_a_gold_column_beside_the_answers_is_never_scored(tmp_path, column):
    (tmp_path / "p.csv").write_text(f"name,label,{column},confidence\na,sad,happy,NaN\nb,sad,,\n")
    result = cueboard.evaluate(tmp_path / "p.csv", table(tmp_path / "g.csv", a="sad", b="sad"))
    assert (result.accuracy, result.failed, result.ece) == (0, ("b",), None)


def test_cells_that_the_official_scorer_misreads_are_pointed_out(tmp_path, wheels, caplog):
    gold = table(tmp_path / "g.csv", a="sad; angry")
    with caplog.at_level(logging.WARNING, "cueboard"):
        cueboard.evaluate(table(tmp_path / "p.csv", a="sad"), gold, wheels=wheels)
    assert "sad; angry" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,labels\na,sad\na,happy\n", "named 'a'"),
        ("name,guess\na,sad\n", "no row has `labels`"),
        ("name,labels,confidence\na,sad,71\n", "confidence of a"),
        ("name,label,emotion\na,sad,sad\n", "could be the answer"),
        ("id,labels\na,sad\n", "`name`"),
    ],
)
def test_a_bad_table_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(cueboard.SetupError, match=rf"p\.csv.*{cause}"):
        cueboard.evaluate(tmp_path / "p.csv", table(tmp_path / "g.csv", a="sad"))


def test_a_damaged_wheel_is_named(tmp_path, wheels):
    shutil.copytree(wheels, tmp_path / "w", copy_function=shutil.copyfile)
    (tmp_path / "w/wheel3.xlsx").write_text("not a workbook")
    with pytest.raises(cueboard.SetupError, match=r"wheel3\.xlsx"):
        Wheels(tmp_path / "w")

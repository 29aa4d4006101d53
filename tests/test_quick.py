"""`quick`, on the real encoders."""

import random
import shutil

import pytest
from support import (
    EXAMPLE,
    assert_cited,
    cli,
    read_rows,
    text_rows,
    timeless,
    votes_changed_by_each_swap,
    write_manifest,
)

import cueboard
from cueboard.index.store import read_index
from cueboard.pipeline.async_recognizer import AsyncRecognizer
from cueboard.scoring.lexicon import family_of

QUICK = {"method": "quick", "progress": False}


@pytest.mark.integration
def test_the_starter_reads_a_first_clip_with_no_language_model(tmp_path):
    rows = [{"path": EXAMPLE, "text": "I'm so happy today!"}, {"text": "This is disgusting."}]
    run = cueboard.run(write_manifest(tmp_path / "m.csv", rows), tmp_path / "run", **QUICK)
    assert [family_of(one.labels[0]) for one in run] == ["happy", "disgusted"]
    assert len(run.predictions[0].votes) == 3
    for result in run:
        assert_cited(result)
    assert "a Reddit comment from GoEmotions, labelled" in cueboard.card(run.predictions[1])
    assert sum(cost.calls for cost in run.summary.cost.values()) == 0


def test_index_none_turns_the_starter_off(tmp_path):
    (result,) = cueboard.run(text_rows(tmp_path, "Yay!"), tmp_path / "run", index="none", **QUICK)
    assert (result.labels[0], result.precedents, result.weak_evidence) == ("neutral", (), True)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("without", "source"), [("sound", "voice"), ("picture", "face"), ("words", "words")]
)
def test_a_modality_can_be_left_out(tmp_path, without, source):
    rows = write_manifest(tmp_path / "m.csv", [{"path": EXAMPLE, "text": "Hello."}])
    (result,) = cueboard.run(rows, tmp_path / "run", without=[without], **QUICK)
    voters = {vote.source.removeprefix("precedent:") for vote in result.votes}
    assert voters == {"voice", "face", "words"} - {source}
    assert_cited(result)


def test_a_swap_changes_one_sources_vote_and_no_others(shared, tmp_path):
    assert votes_changed_by_each_swap(shared, tmp_path, **QUICK) == {
        "sound": {"precedent:voice"},
        "picture": {"precedent:face"},
        "words": {"precedent:words"},
    }


def test_still_pictures_are_read_and_cited(shared, tmp_path):
    rows = [row for row in read_rows(shared / "data/fer2013/dev.csv") if row["labels"] == "happy"]
    run = cueboard.run([row["path"] for row in rows[:20]], tmp_path, **QUICK)
    assert sum(one.labels[0] == "happy" for one in run) >= 12
    for result in run:
        assert_cited(result)


@pytest.fixture(scope="module")
def acted(shared):
    """Rows to index, and rows of other speakers to read."""
    train, dev = (read_rows(shared / f"data/crema-d/{name}.csv") for name in ("train", "dev-240"))
    return [row for row in train if "_DFA_" in row["name"]][:72], dev[:24]


def disguised(rows, folder):
    folder.mkdir()
    return [
        row
        | {"name": f"x{n}", "speaker": row["speaker"][::-1]}
        | {"path": shutil.copy(row["path"], folder / f"happy-{n}.wav")}
        for n, row in enumerate(random.Random(0).sample(rows, len(rows)))
    ]


@pytest.mark.parametrize("baseline", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_renamed_and_shuffled_files_give_the_same_result(acted, tmp_path, baseline):
    def results(name, train, dev):
        index = tmp_path / f"{name}-index"
        cueboard.build_index(write_manifest(tmp_path / f"{name}-train.csv", train), index)
        manifest = write_manifest(tmp_path / f"{name}-dev.csv", dev)
        run = cueboard.run(
            manifest, tmp_path / name, index=index, speaker_baseline=baseline, **QUICK
        )
        return {one.board[0].hash: (one.labels, one.confidence, one.votes) for one in run}

    train, dev = acted
    plain = results("plain", train, dev)
    kept = dev if baseline else dev[::2]  # nor do the other clips of a run matter
    other = results("other", disguised(train, tmp_path / "t"), disguised(kept, tmp_path / "d"))
    assert (len(plain), len(other)) == (len(dev), len(kept))
    assert other.items() <= plain.items()
    assert all(votes for _, _, votes in plain.values())


def test_a_baseline_binds_a_run_to_its_inputs_and_needs_speakers(acted, tmp_path):
    manifest = write_manifest(tmp_path / "m.csv", acted[1][:6])
    plain, centred = (
        cueboard.run(manifest, tmp_path / str(on), speaker_baseline=on, **QUICK)
        for on in (False, True)
    )
    assert plain.predictions[0].votes != centred.predictions[0].votes
    assert [bool(run.predictions[0].speech[0].prosody.usual) for run in (plain, centred)] == [
        False,
        True,
    ]
    with pytest.raises(cueboard.SetupError, match="other inputs"):
        cueboard.run(manifest, centred.folder, speaker_baseline=True, limit=5, **QUICK)
    with pytest.raises(cueboard.SetupError, match="`speaker` column"):
        cueboard.run(EXAMPLE, tmp_path / "loose", speaker_baseline=True, **QUICK)


def test_an_own_precedent_keeps_its_path_and_span_but_no_page_or_hash_has_them(acted, tmp_path):
    rows = [row | {"start": 0.2, "end": 1.8} for row in acted[0][:24]]
    moved = [row | {"path": shutil.copy(row["path"], tmp_path)} for row in rows]
    for name, own in {"index": rows, "moved": moved}.items():
        cueboard.build_index(write_manifest(tmp_path / f"{name}.csv", own), tmp_path / name)
    assert len({read_index(tmp_path / name).summary.hash for name in ("index", "moved")}) == 1
    run = cueboard.run(acted[1][0]["path"], tmp_path / "run", index=tmp_path / "index", **QUICK)
    paths = {row["name"]: str(row["path"].resolve()) for row in rows}
    shown = run.predictions[0].precedents
    assert [(one.path, one.start) for one in shown] == [(paths[one.name], 0.2) for one in shown]
    assert len(shown) == 5
    cueboard.write_report(run, tmp_path / "site")
    assert not any("crema-d" in one.read_text() for one in (tmp_path / "site").rglob("*.html"))


def test_eval_says_when_clips_are_in_the_index(acted, tmp_path):
    manifest = write_manifest(tmp_path / "m.csv", acted[0][:20])
    cueboard.build_index(manifest, tmp_path / "index")
    run = cueboard.run(manifest, tmp_path / "run", index=tmp_path / "index", **QUICK)
    assert "20 clips are in the run's index" in cli("eval", run.folder, "--gold", manifest).stderr
    from_run, from_table = (
        cueboard.evaluate(given, manifest) for given in (run, run.folder / "predictions.csv")
    )
    assert (from_run.accuracy, from_run.ece) == (from_table.accuracy, from_table.ece)


def test_media_decoded_beside_the_models_gives_the_same_result(shared, tmp_path, monkeypatch):
    rows = write_manifest(tmp_path / "m.csv", read_rows(shared / "data/video/clips.csv")[:4])
    cueboard.run(rows, tmp_path / "in turn", method="quick")
    monkeypatch.setattr(
        "cueboard.pipeline.models.AsyncRecognizer",
        lambda *parts, **named: AsyncRecognizer(*parts, **named | {"reads_beside": True}),
    )
    cueboard.run(rows, tmp_path / "beside", method="quick")
    assert timeless(tmp_path / "beside") == timeless(tmp_path / "in turn")

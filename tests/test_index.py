"""Building and searching precedent, with the real encoders."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from support import EXAMPLE, example_sound, read_rows, voices, write_manifest, write_wave

import cueboard
from cueboard.formats import database
from cueboard.formats.manifest import read_manifest
from cueboard.index.encoders import Encoders
from cueboard.index.entry import Entry
from cueboard.index.language import all_english
from cueboard.index.store import FORMAT, STARTER, IndexWriter, read_index
from cueboard.media.identity import Identity
from cueboard.runs.indexing import keyed
from cueboard.sources.registry import CHANNELS


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("precedent")
    sound = example_sound()
    faster = [write_wave(folder / f"{rate}.wav", sound, rate=rate) for rate in (19000, 22000)]
    rows = [
        {
            "path": shutil.copy(EXAMPLE, folder / "renamed.mp4"),
            "labels": "happy",
            "description": "Glee.",
        },
        {"path": write_wave(folder / "its-sound.wav", sound), "labels": "happy"},
        *({"path": path, "labels": "sad"} for path in faster),
        {"name": "note", "text": "Oh no.", "labels": "sad", "description": "He has lost."},
        {"name": "unlabelled", "path": EXAMPLE},
        {"path": "gone.mp4", "labels": "sad"},
    ]
    return write_manifest(folder / "m.csv", rows)


@pytest.mark.integration
def test_each_channel_is_used_where_the_manifest_has_it_and_no_clip_finds_itself(
    manifest, server, tmp_path
):
    report = cueboard.build_index(manifest, tmp_path / "index")
    sizes = {name: own.entries for name, own in report.summary.channels.items()}
    assert sizes == {"voice": 4, "face": 1, "words": 5, "description": 2, "picture": 1}
    assert (report.failed, report.passed_over) == (
        ("gone.mp4: the file does not exist",),
        ("unlabelled",),
    )
    options = {"server": server.url, "index": tmp_path / "index"}
    (full,) = cueboard.run(EXAMPLE, tmp_path / "full", **options)
    assert {one.name for one in full.precedents} == {"19000", "22000"}
    assert full.in_index
    assert "precedent:voice" in {vote.source for vote in full.votes}
    (paper,) = cueboard.run(EXAMPLE, tmp_path / "paper", method="paper", **options)
    assert [one.name for one in paper.precedents] == ["note"]
    cueboard.build_index(manifest, tmp_path / "index", limit=2)
    with pytest.raises(cueboard.SetupError, match="the index differs"):
        cueboard.run(EXAMPLE, tmp_path / "full", **options)


@pytest.mark.integration
def test_an_interrupted_build_resumes_to_the_same_index(manifest, tmp_path, monkeypatch):
    whole = cueboard.build_index(manifest, tmp_path / "whole")
    encode, calls = Encoders.encode, []

    def interrupted_once(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return encode(*arguments)

    monkeypatch.setattr(Encoders, "encode", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        cueboard.build_index(manifest, tmp_path / "resumed")
    with pytest.raises(cueboard.SetupError, match="unfinished"):
        read_index(tmp_path / "resumed")
    assert cueboard.build_index(manifest, tmp_path / "resumed") == whole
    assert len(calls) == 5 + 1


def test_a_re_encoded_copy_is_not_retrieved(shared, server, tmp_path):
    rows = [row for row in read_rows(shared / "data/crema-d/dev.csv") if "1001_DFA" in row["name"]]
    cueboard.build_index(write_manifest(tmp_path / "m.csv", rows), tmp_path / "index")
    clip = shared / "data/video/clips/1001_DFA_ANG_XX.flv"
    options = {"server": server.url, "index": tmp_path / "index"}
    (result,) = cueboard.run(clip, tmp_path / "run", **options)
    assert {one.name for one in result.precedents} == {row["name"] for row in rows} - {clip.stem}
    assert result.in_index


@pytest.mark.integration
def test_other_encoders_and_later_formats_are_refused(tmp_path):
    rows = [{"text": "Oh no.", "labels": "sad"}, {"text": "Yes!", "labels": "happy"}]
    manifest, index = write_manifest(tmp_path / "m.csv", rows), tmp_path / "index"
    cueboard.build_index(manifest, index)
    other = {"encoders": {"words": CHANNELS["face"].model}}
    with pytest.raises(cueboard.SetupError, match=r"another words encoder.*dinov2"):
        cueboard.run(manifest, tmp_path / "run", method="quick", index=index, **other)
    with pytest.raises(cueboard.SetupError, match="another words encoder"):
        cueboard.build_index(manifest, index, **other)
    with closing(sqlite3.connect(FORMAT.file(index))) as stored:
        stored.execute("PRAGMA user_version = 99")
    with pytest.raises(cueboard.SetupError, match=r"format 99.*upgrade"):
        cueboard.run(manifest, tmp_path / "run", method="quick", index=index)


@pytest.mark.integration
def test_a_turn_is_the_same_clip_only_in_the_same_context(tmp_path):
    def dialogue(name, opening):
        turns = [(1, "What?", "surprised"), (0, opening, "sad")]
        rows = [{"text": t, "labels": label, "dialogue": 0, "turn": n} for n, t, label in turns]
        return write_manifest(tmp_path / name, rows)

    cueboard.build_index(dialogue("train.csv", "He left."), tmp_path / "index")
    inputs = [dialogue("same.csv", "He left."), dialogue("dev.csv", "She won.")]
    run = cueboard.run(inputs, tmp_path / "run", method="quick", index=tmp_path / "index")
    assert [one.in_index for one in run] == [True, True, False, False]


def test_only_english_throughout_gets_the_english_encoder():
    english = ["What are you doing with my car?", "Oh.", "I think that she would like it."]
    assert all_english(english)
    for other in ("今天我很高兴。", "Was machst du denn da mit meinem neuen Auto hier?", None):
        assert not all_english([*english, other])
    assert not all_english(["No me digas.", "Hola."])


def test_the_starter_is_small_and_holds_no_text_and_no_single_face():
    assert FORMAT.file(STARTER).stat().st_size <= 5_000_000
    starter = read_index(STARTER)
    assert all(starter.summary.channels[name].weight for name in ("voice", "face", "words"))
    faces = [starter.catalogue.entry(number) for number in starter.spaces["face"].numbers]
    assert min(int(face.name.split("(")[1].split()[0]) for face in faces) >= 5
    assert not any(
        starter.catalogue.entry(n).description for n in starter.spaces["words"].numbers[:200]
    )
    with closing(sqlite3.connect(FORMAT.file(STARTER))) as stored:
        assert stored.execute("SELECT count(*) FROM vectors").fetchone() == (0,)


@pytest.mark.integration
def test_nothing_of_a_removed_row_is_left_and_a_limit_loses_no_work(tmp_path, monkeypatch):
    def build(rows, **options):
        cueboard.build_index(write_manifest(tmp_path / "m.csv", rows), index, **options)
        return b"".join(path.read_bytes() for path in index.iterdir())

    index = tmp_path / "index"
    kept = [
        {"name": "a", "text": "Oh no.", "labels": "sad"},
        {"name": "b", "text": "Yes!", "labels": "happy"},
    ]
    gone = {"name": "Zelda", "text": "Go away.", "labels": "wrathful", "speaker": "Quentin"}
    rows = [kept[0] | {"description": "He is bankrupt."}, kept[1], gone]
    build(rows)
    with closing(sqlite3.connect(FORMAT.file(index))) as stored:
        query = "SELECT vector FROM vectors JOIN encoded USING (clip) WHERE entry LIKE '%Zelda%'"
        (vector,) = stored.execute(query).fetchone()
    traces = [b"Zelda", b"Quentin", b"wrathful", b"bankrupt", vector[:64], vector[-64:]]
    with monkeypatch.context() as patched:
        patched.delattr(Encoders, "encode")
        build(rows, limit=1)
        assert all(trace in build(rows) for trace in traces[:5])
    left = build(kept)
    assert [trace for trace in traces if trace in left] == []


@pytest.mark.integration
def test_a_rebuild_drops_a_long_recording_that_was_stored_by_segment(tmp_path):
    rows = [
        {"path": voices(tmp_path / "long.wav", [1, 35], 40), "labels": "sad"},
        {"name": "note", "text": "Yes!", "labels": "happy"},
    ]
    manifest, index = write_manifest(tmp_path / "m.csv", rows), tmp_path / "index"
    key, _ = keyed(read_manifest(manifest))
    entry = Entry(name="long", labels=("sad",), identity=Identity(content="x", seconds=40))
    with database.writing(index, FORMAT) as connection:
        IndexWriter(connection).add({key: (entry, [{"voice": np.ones(8, np.float32)}] * 2)}, {})
    report = cueboard.build_index(manifest, index)
    assert (report.too_long, report.summary.entries) == (("long",), 1)

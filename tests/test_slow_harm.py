"""Many damaged files, and many kills."""

import resource
import shutil
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing, suppress

import numpy as np
import pytest
from recordings import corrupted
from support import PROGRAM, cli, exported, read_rows, timeless, voices, write_manifest

from cueboard.formats.manifest import read_manifest
from cueboard.index.store import read_index
from tests.harness.long_recordings import assemble

pytestmark = pytest.mark.slow

GIGABYTES = 6


def test_200_corruptions_cost_no_neighbour(shared, tmp_path):
    awkward, videos = shared / "awkward", shared / "data/video/clips"
    names = "plain.mp4 browser-no-duration.webm audio-starts-late.mkv cover-art.mp3 audio-only.mp4"
    sources = [awkward / name for name in (*names.split(), "right channel only 声音.WAV")]
    sources += [videos / "1001_DFA_SAD_XX.flv", videos / "dev_dia29_utt5.mp4"]
    sources += sorted((shared / "data/crema-d/audio").glob("1001_DFA*"))[:2]
    rows = []
    for seed in range(200):
        source = sources[seed % len(sources)]
        path = tmp_path / f"bad{seed}{source.suffix}"
        path.write_bytes(corrupted(source.read_bytes(), np.random.default_rng(seed)))
        rows += [{"name": path.stem, "path": path}, {"name": f"good{seed}", "path": sources[-1]}]
    manifest = write_manifest(tmp_path / "m.csv", [row | {"text": "Go now."} for row in rows])
    done = cli(
        *("run", manifest, "--out", tmp_path / "run", "--method", "quick"),
        timeout=900,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTES << 30,) * 2),
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    lines = timeless(tmp_path / "run")
    assert [line | {"name": "good0"} for line in lines[1::2]] == [lines[1]] * 200
    assert lines[1]["status"] == "ok"
    errors = [line["error"] for line in exported(tmp_path / "run") if "error" in line]
    print(len(errors), Counter(error.partition(": ")[2][:28] for error in errors))
    assert [one for one in errors if "unexpected" in one or "the decoder" in one] == []


def stored_rows(file, tables):
    """Each finished clip or segment."""
    rows = set()
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(f"file:{file}?mode=rw", uri=True)) as db,
    ):
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        for table in tables:
            rows |= {(table, *row) for row in db.execute(f"SELECT * FROM {table}")}
    return rows


def killed_often(command, out, kills, rows_of, result_of):
    """Kills it at random moments, each time starting it again, or afresh if it had finished."""
    command, began = [*PROGRAM, *map(str, command), "--out", str(out)], time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    seconds, whole, rng = time.monotonic() - began, result_of(out), np.random.default_rng(kills)
    shutil.rmtree(out)
    kept, midway = set(), 0
    while kills or out.exists():
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:  # later moments are likelier, as the early ones only load models
                status = process.wait(seconds * rng.random() ** 0.5 if kills else None)
            except subprocess.TimeoutExpired:
                process.kill()
                status = None
        now = rows_of(out)
        finished = {row[1] for row in now if row[0] == "results"}  # these absorb their segments
        assert {
            row for row in kept - now if row[0] != "segments" or row[1] not in finished
        } == set()
        if status is None:
            kills, midway, kept = kills - 1, midway + bool(now), now
        else:
            assert (status, result_of(out)) == (0, whole)
            shutil.rmtree(out)
            kept = set()
    print(f"{midway} kills came with something stored")
    assert midway


def run_rows(out):
    return stored_rows(out / "run.sqlite", ["results", "segments"])


def test_kills_during_a_run(shared, tmp_path):
    dev = shared / "data/crema-d/dev-240.csv"
    assemble(read_manifest(dev)[::7], tmp_path / "long.wav", 45, np.random.default_rng(0))
    rows = read_rows(dev)[:60]
    rows.insert(30, {"name": "long", "path": tmp_path / "long.wav"})
    command = ["run", write_manifest(tmp_path / "m.csv", rows), "--method", "quick"]
    killed_often(command, tmp_path / "run", 10, run_rows, timeless)


def test_kills_during_an_index_build(shared, tmp_path):
    killed_often(
        ["index", "build", shared / "data/crema-d/dev-240.csv"],
        tmp_path / "index",
        10,
        lambda out: stored_rows(out / "index.sqlite", ["encoded", "vectors"]),
        lambda out: read_index(out).summary,
    )


def test_kills_under_full(shared, tmp_path):
    def answers(out):
        lines = [one for line in exported(out) for one in (line, *line.get("timeline", ()))]
        return [(one["labels"], one["description"], round(one["confidence"], 2)) for one in lines]

    (tmp_path / "c.toml").write_text('precision = "float32"\nconcurrency = 2')
    first, last = read_rows(shared / "data/crema-d/dev-240.csv")[:2]
    long = {"name": "long", "path": voices(tmp_path / "long.wav", (1, 14, 28), 31)}
    manifest = write_manifest(tmp_path / "m.csv", [first, long, last])
    command = ["run", manifest, "--config", tmp_path / "c.toml"]
    killed_often(command, tmp_path / "run", 3, run_rows, answers)

"""Decoders that crash or hang, damaged files and full disks."""

import os
import resource
import shutil
import signal
import socket
import time

import numpy as np
import pytest
from recordings import corrupted, talk
from support import EXAMPLE, cli, exported, text_rows

import cueboard
from cueboard.core.errors import ClipError, FaultError
from cueboard.media import container, isolation
from cueboard.media.container import probe
from cueboard.media.frames import sample_frames
from cueboard.media.sound import read_sound

QUICK = {"method": "quick", "index": "none", "without": ["picture", "words"]}
true_probe = container._probe


def treacherous_probe(path):
    if path.stem == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    time.sleep(3600 * (path.stem == "hang"))
    return true_probe(path)


@pytest.mark.integration
def test_a_decoder_that_crashes_or_hangs_costs_one_clip(tmp_path, monkeypatch):
    for name in ("a", "crash", "d", "hang", "z"):
        shutil.copy(EXAMPLE, tmp_path / f"{name}.mp4")
    monkeypatch.setattr(container, "_probe", treacherous_probe)
    monkeypatch.setattr(isolation, "PATIENCE", 6)
    run = cueboard.run(tmp_path, tmp_path / "run", **QUICK)
    assert [one.name for one in run.predictions] == ["a", "d", "z"]
    assert [one.error.split(";")[0] for one in run.failures] == [
        "crash.mp4: the decoder crashed on it",
        "hang.mp4: the decoder hung for 6 s on it",
    ]


def test_a_decoder_that_died_between_files_costs_nothing():
    os.kill(isolation.apart(os.getpid), signal.SIGKILL)
    assert probe(EXAMPLE).duration == pytest.approx(3.8, abs=0.3)


def test_the_decoder_runs_no_code_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "signal.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    isolation.close_decoders()
    assert probe(EXAMPLE).video == 0
    assert not (tmp_path / "ran").exists()


def test_a_damaged_file_is_read_or_refused(tmp_path):
    read = 0
    for seed in range(60):
        (tmp_path / "a").write_bytes(corrupted(EXAMPLE.read_bytes(), np.random.default_rng(seed)))
        try:
            recording = probe(tmp_path / "a")
            assert np.isfinite(read_sound(recording)[:]).all()
            read += bool(sample_frames(recording, 0, 30, glimpses=True))
        except ClipError as error:
            assert not isinstance(error, FaultError)
    assert 0 < read < 60


@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
        '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><BaseURL>{}</BaseURL></MPD>',
    ],
)
def test_a_playlist_opens_no_address_and_no_file(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    isolation.close_decoders()
    shutil.copy(EXAMPLE, "private.mp4")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        for target in ("private.mp4", f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"):
            for name in ("list.mp4", "list.m3u8"):
                (tmp_path / name).write_text(playlist.format(target))
                with pytest.raises(ClipError, match="not a recording"):
                    probe(tmp_path / name)
        with pytest.raises(BlockingIOError):
            listener.accept()


def with_room(kilobytes):
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024 * kilobytes,) * 2)
    }


@pytest.mark.integration
def test_a_full_disk_stops_the_run_and_what_was_stored_is_intact(tmp_path):
    rows, out = text_rows(tmp_path, *(f"line {n}" for n in range(200))), tmp_path / "run"
    options = ["--out", out, "--method", "quick", "--index", "none"]
    stopped = cli("run", rows, *options, **with_room(150))
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (2, False)
    assert "run.sqlite: " in stopped.stderr.splitlines()[-1]
    kept = cueboard.open_run(out).predictions
    assert 0 < len(kept) < 200
    run = cueboard.run(rows, out, method="quick", index="none")
    assert [run[one.name] for one in kept] == kept
    assert [line["status"] for line in exported(out)] == ["ok"] * 200


@pytest.mark.integration
def test_no_room_for_a_long_recordings_sound_is_not_its_fault(tmp_path):
    path = talk(tmp_path / "a.wav", [1], 200)
    stopped = cli("run", path, "--out", tmp_path / "run", "--method", "quick", **with_room(4000))
    assert stopped.returncode == 2
    assert "set TMPDIR" in stopped.stderr

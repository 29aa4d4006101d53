"""Run folders, the command line and the Python API."""

import asyncio
import csv
import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from mock_server import MockServer
from support import cli, exported, stalled_at, text_rows, write_manifest

import cueboard
from cueboard.backbone.defaults import defaults_for
from cueboard.core.settings import RunSettings, TrackSettings
from cueboard.pipeline.config import load_settings


def direct(server, rows, out, **options):
    options = {"server": server.url, "method": "direct", "progress": False} | options
    return cueboard.run(rows, out, **options)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.integration
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_resumes_and_repeats_nothing(server, tmp_path, stop, status):
    rows, out = text_rows(tmp_path, *(f"line{n}" for n in range(6))), tmp_path / "run"
    (tmp_path / "c.toml").write_text("concurrency = 1")
    command = ["run", rows, "--out", out, "--server", server.url, "--config", tmp_path / "c.toml"]
    with stalled_at(server, "line3", command) as process:
        with pytest.raises(cueboard.SetupError, match="in use by another process"):
            cueboard.run(rows, out, server=server.url)
        process.send_signal(stop)
        assert process.wait(30) == status
    assert [one.name for one in cueboard.open_run(out).predictions] == [
        "rows:1",
        "rows:2",
        "rows:3",
    ]
    server.requests.clear()
    assert cli(*command).returncode == 0
    assert [n for n in range(6) if server.prompts(f"line{n}")] == [3, 4, 5]
    assert [line["transcript"] for line in exported(out)] == [f"line{n}" for n in range(6)]


@pytest.mark.parametrize("other", [{"method": "cot"}, {"labels": "a,b"}, {"model": "another"}])
def test_other_settings_are_refused_and_harm_nothing(server, tmp_path, other):
    rows, out = text_rows(tmp_path, "one"), tmp_path / "run"
    direct(server, rows, out)
    before = contents(out)
    with pytest.raises(cueboard.SetupError, match=f"other settings .{next(iter(other))} was"):
        direct(server, rows, out, **other)
    assert contents(out) == before
    assert direct(server, rows, out, timeout=5, api_key_env="OTHER").summary.ok == 1


def test_a_server_that_changed_its_model_is_refused(server, tmp_path):
    rows = text_rows(tmp_path, "one", "two")
    direct(server, rows, tmp_path / "run", limit=1)
    server.models = ["another"]
    with pytest.raises(cueboard.SetupError, match="baseline was scripted"):
        direct(server, rows, tmp_path / "run")


def test_only_new_or_changed_inputs_are_read_and_none_are_lost(server, tmp_path):
    out = tmp_path / "run"
    direct(server, text_rows(tmp_path, "one", "two"), out)
    direct(server, text_rows(tmp_path, "one", "changed", "three"), out)
    assert [line["transcript"] for line in exported(out)] == ["one", "changed", "three"]
    direct(server, text_rows(tmp_path, "one", "two"), out)
    assert [line["transcript"] for line in exported(out)] == ["one", "two"]
    assert len(server.requests) == 4


def test_a_finished_run_writes_its_exports_again_only_if_they_were_changed(server, tmp_path):
    rows, out = text_rows(tmp_path, "one"), tmp_path / "run"
    summary, before = direct(server, rows, out).summary, (out / "predictions.csv").stat()
    assert direct(server, rows, out).summary == summary
    assert (out / "predictions.csv").stat().st_ino == before.st_ino
    (out / "predictions.jsonl").write_text("")
    assert len(exported(direct(server, rows, out).folder)) == 1


def test_someone_elses_files_are_not_overwritten(server, tmp_path):
    (tmp_path / "predictions.csv").write_text("mine")
    with pytest.raises(cueboard.SetupError, match="would be overwritten"):
        direct(server, text_rows(tmp_path, "one"), tmp_path)


def test_a_later_format_is_refused(server, tmp_path):
    direct(server, text_rows(tmp_path, "one"), tmp_path / "run")
    with closing(sqlite3.connect(tmp_path / "run" / "run.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(cueboard.SetupError, match="format 99"):
        cueboard.open_run(tmp_path / "run")


def test_exports_and_the_card_keep_text_as_text(server, tmp_path):
    text = "=cmd() \x1b[2J\u2028é"
    run = direct(
        server, write_manifest(tmp_path / "m.csv", [{"name": "@x", "text": text}]), tmp_path / "run"
    )
    with (run.folder / "predictions.csv").open(encoding="utf-8-sig", newline="") as stream:
        (row,) = csv.DictReader(stream)
    assert (row["name"], row["transcript"], row["labels"]) == ("'@x", f"'{text}", "glad")
    assert exported(run.folder)[0]["transcript"] == text
    assert "\x1b" not in cueboard.card(run["@x"])
    assert json.loads((run.folder / "run.json").read_text())["cost"]["baseline"]["calls"] == 1


@pytest.mark.integration
def test_the_api_works_inside_a_running_event_loop(server, tmp_path):
    rows = text_rows(tmp_path, "We won!")

    async def notebook():
        blocking = cueboard.run(rows, tmp_path / "a", server=server.url)
        return blocking, await cueboard.run_async([rows], str(tmp_path / "b"), server=server.url)

    assert [run["rows:1"].labels for run in asyncio.run(notebook())] == [("happy",)] * 2


@pytest.mark.integration
def test_exit_codes_and_the_card(server, tmp_path):
    rows = write_manifest(tmp_path / "m.csv", [{"text": "We won!"}, {"name": "blank"}])
    command = ["run", rows, "--out", tmp_path / "run", "--server", server.url]
    one = cli(*command, "--limit", 1)
    assert (one.returncode, one.stdout[:10]) == (0, "m:1: happy")
    assert '*L1  "We won!"' in one.stdout
    two = cli(*command)
    assert (two.returncode, two.stdout) == (1, "")
    assert "0:00:00 left" in two.stderr


@pytest.mark.integration
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--method", "best"], "'full'"),
        (["--labels", "sad"], "2 to 200 labels"),
        (["--limit", "0"], "at least 1"),
        (["--index", "absent"], "not a cueboard index"),
        (["--prompts", "absent"], "no prompt files"),
        (["--config", "c.toml"], "unknown key 'modle'"),
        (["--server", "localhost:8000"], "http://"),
        (["--server", "http://me:secret@127.0.0.1"], "CUEBOARD_API_KEY"),
        (["--server", "CLOSED"], "start the server"),
        (["--model", "nobody/nothing"], "check the id"),
        (["absent"], "no such file"),
    ],
)
def test_what_cannot_start_says_so_in_one_line(tmp_path, arguments, advice):
    with MockServer() as closed:
        arguments = [closed.url if one == "CLOSED" else one for one in arguments]
    (tmp_path / "c.toml").write_text("modle = 'x'")
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    result = cli(
        "run", text_rows(tmp_path, "one"), "--out", "run", *arguments, cwd=tmp_path, env=offline
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert advice in result.stderr
    assert "secret" not in result.stderr
    assert not (tmp_path / "run" / "predictions.jsonl").exists()


@pytest.mark.integration
def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "cueboard", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "cueboard.runs.runner" in imported
    assert not imported & {"torch", "transformers", "faiss"}


def test_options_override_the_config_whose_paths_are_its_own(tmp_path):
    config = tmp_path / "c.toml"
    config.write_text('method = "cot"\nindex = "ix"\nlabels = ["a", "b"]\n[roles]\ncritic = "m"')
    settings = load_settings(RunSettings, {"config": config, "method": "paper", "labels": None})
    assert (settings.method, settings.labels, settings.index) == (
        "paper",
        ("a", "b"),
        tmp_path / "ix",
    )
    assert settings.roles["critic"].model == "m"
    assert load_settings(RunSettings, {"config": config, "index": "none"}).index == "none"


def test_a_job_gets_only_its_own_settings_and_stores_those_that_shape_it(tmp_path):
    (config := tmp_path / "c.toml").write_text('rounds = 2\nskip = ["review"]\ntimeout = 5')
    track = load_settings(TrackSettings, {"config": config, "method": "quick"})
    assert (track.timeout, hasattr(track, "rounds")) == (5, False)
    assert track.stored([]) == {
        **dict.fromkeys(("model", "text_model", "server")),
        **{"precision": "auto", "roles": {}, "skip": ["review"], "revisions": 1},
    }


@pytest.mark.parametrize(
    ("free_gb", "size"), [(0, "500M"), (7.5, "500M"), (12, "2.2B"), (24, "7B")]
)
def test_the_default_model_goes_by_free_memory(free_gb, size):
    assert size in defaults_for(free_gb).backbone

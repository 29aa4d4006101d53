"""Two Ray nodes on this machine."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil
import pytest
from huggingface_hub import constants
from recordings import talk
from support import (
    EXAMPLE,
    PROGRAM,
    ROOT,
    cli,
    exported,
    read_rows,
    stored_so_far,
    timeless,
    write_manifest,
)

import cueboard
from cueboard.runs.cluster import shares

slow = pytest.mark.slow


def test_a_node_gets_a_worker_for_each_gpu_or_for_every_few_cores():
    small, large, poor = ({"CPU": c, "memory": m * 1e9} for c, m in ((2, 8), (16, 64), (16, 13)))
    assert shares([small, large, poor, {}]) == [(2, 0), *[(4, 0)] * 4, *[(8, 0)] * 2]
    assert shares([small, large | {"GPU": 2}]) == [(8, 1)] * 2


def on_loopback(home):
    """Variables that keep Ray to this machine, and its token out of the user's own folder."""
    # Without this file, a head node asks the cloud providers' addresses where it is.
    (home / "ray_bootstrap_config.yaml").write_text("max_workers: 1")
    return {
        "HOME": str(home),
        "HF_HOME": constants.HF_HOME,
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # off, as it is there, it binds the loopback
    }


@pytest.fixture
def shell(tmp_path):
    """Runs a command line as a user would, and afterwards ends whatever that left running."""
    sessions = []
    with TemporaryDirectory() as short:  # Ray's sockets need a short path
        programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        usual = os.environ | on_loopback(tmp_path) | {"PATH": programs, "RAY_TMPDIR": short}

        def call(line, **variables):
            with TemporaryFile("w+") as said:  # a pipe would be held open by Ray's daemons
                options = {"cwd": tmp_path, "env": usual | variables, "start_new_session": True}
                process = subprocess.Popen(line, shell=True, stdout=said, stderr=said, **options)
                sessions.append(process.pid)
                status = process.wait(300)
                said.seek(0)
                return status, said.read()

        yield call
        for pid in psutil.pids():
            with suppress(ProcessLookupError):
                if os.getsid(pid) in sessions:
                    os.kill(pid, signal.SIGKILL)


@pytest.mark.integration
def test_the_documented_commands_work_and_a_bad_token_is_named(shell, tmp_path):
    try:
        socket.create_server(("127.0.0.1", 6379)).close()
    except OSError:
        pytest.skip("Ray's usual port is taken")
    section = (ROOT / "docs/scale.md").read_text(encoding="utf-8").partition("## Ray")[2]
    # Only the head's, since Ray lets no node join a cluster that it keeps to the loopback.
    head = re.search(r"(?s)```sh\n(.*?)```", section)[1].splitlines()
    (tmp_path / "clips").mkdir()
    shutil.copy(EXAMPLE, tmp_path / "clips")
    run = f"{head.pop()} --method quick"
    for line in (*head, run):
        status, said = shell(line)
        assert status == 0, said
    assert [line["status"] for line in exported(tmp_path / "out/run")] == ["ok"]
    (tmp_path / ".ray/auth_token").unlink()
    for variables in ({}, {"RAY_AUTH_TOKEN": "0" * 64}):
        status, said = shell(run.replace("out/run", "out/refused"), **variables)
        assert (status, "missing or wrong" in said.splitlines()[-1]) == (2, True), said


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in on_loopback(tmp_path_factory.mktemp("home")).items():
            patch.setenv(name, value)
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        for _ in range(2):
            cluster.add_node(
                num_cpus=1, object_store_memory=200_000_000, node_ip_address="127.0.0.1"
            )
        yield cluster
        cluster.shutdown()


@pytest.fixture
def address(cluster):
    return cluster.address


@pytest.fixture(scope="module")
def voices(shared):
    return read_rows(shared / "data/crema-d/dev-240.csv")


def workers():
    return [
        one
        for one in psutil.process_iter(["cmdline"])
        if "ray::_Host" in "".join(one.info["cmdline"] or ())[:12]
    ]


@slow
def test_the_predictions_equal_one_process_even_after_a_worker_is_killed(address, voices, tmp_path):
    long = talk(tmp_path / "long.wav", range(1, 90, 3), 91)
    rows = [{"path": long}, {"path": EXAMPLE}, {"path": "gone.wav"}, {"text": "Hooray!"}, *voices]
    manifest = write_manifest(tmp_path / "m.csv", rows)
    cueboard.run(manifest, tmp_path / "one", method="quick")
    command = [*PROGRAM, "run", "m.csv", "--out", "two", "--method", "quick", "--ray", address]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and len(stored_so_far(tmp_path / "two")) < 20:
            time.sleep(0.2)
        first, _ = workers()
        first.send_signal(signal.SIGKILL)
        said = process.communicate()[1]
    assert (process.returncode, "A Ray worker died" in said) == (1, True), said
    assert timeless(tmp_path / "two") == timeless(tmp_path / "one")


@slow
def test_full_on_ray(address, tmp_path):
    rows = [{"path": EXAMPLE}, {"text": "How dare you!"}, {"text": "I miss her."}]
    manifest = write_manifest(tmp_path / "m.csv", rows)
    one, two = (
        cueboard.run(manifest, tmp_path / name, precision="float32", ray=ray)
        for name, ray in (("one", None), ("two", address))
    )
    assert [(a.labels, a.description) for a in one] == [(a.labels, a.description) for a in two]
    assert one.summary.provenance == two.summary.provenance


@slow
def test_an_index_and_speaker_baselines_on_ray(address, voices, tmp_path):
    manifest = write_manifest(tmp_path / "m.csv", sorted(voices, key=lambda r: r["speaker"])[:70])
    built = cueboard.build_index(manifest, tmp_path / "here")
    done = cli("index", "build", manifest, "--out", tmp_path / "there", "--ray", address)
    assert (done.returncode, "Using 2 Ray workers" in done.stderr) == (0, True), done.stderr
    for name, ray in (("here", None), ("there", address)):
        options = {"index": tmp_path / name, "speaker_baseline": True, "ray": ray}
        run = cueboard.run(manifest, tmp_path / f"run {name}", method="quick", **options)
        assert run.summary.provenance.index == built.summary.hash
    assert timeless(tmp_path / "run there") == timeless(tmp_path / "run here")


@slow
def test_repair_validates_on_ray(address, shared, tmp_path):
    train, dev = (
        write_manifest(
            tmp_path / f"{part}.csv", read_rows(shared / f"data/ravdess/{part}.csv")[::n]
        )
        for part, n in (("train", 9), ("dev", 8))
    )
    here, there = (
        cueboard.repair(train, dev, tmp_path / name, method="quick", rounds=1, ray=ray)
        for name, ray in (("here", None), ("there", address))
    )
    assert here.candidates
    assert [one.ruling for one in there.candidates] == [one.ruling for one in here.candidates]


@slow
def test_a_lost_node_leaves_its_clips_to_the_other(cluster, voices, tmp_path):
    manifest, out = write_manifest(tmp_path / "m.csv", voices), tmp_path / "run"
    command = [*PROGRAM, "run", manifest, "--out", out, "--method=quick", "--ray", cluster.address]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not stored_so_far(out):
            time.sleep(0.2)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        assert len(stored_so_far(out)) < len(voices)
        assert process.wait(300) == 0


@slow
def test_a_cluster_that_is_not_there_is_named(tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        variables = os.environ | on_loopback(tmp_path) | {"RAY_AUTH_TOKEN": "0" * 64}
        done = cli("run", EXAMPLE, "--out", tmp_path, "--ray", address, timeout=150, env=variables)
    assert (done.returncode, f"no Ray cluster answers at {address}" in done.stderr) == (2, True)

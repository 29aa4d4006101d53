"""What earlier versions stored. These folders are never made again; a new format gets a new one."""

import json
import shutil
from pathlib import Path

import pytest

import cueboard
from cueboard.backbone import weights_file
from cueboard.dialogue.reply.records import Exchange
from cueboard.dialogue.track import store as track_store
from cueboard.index import store as index_store
from cueboard.index.store import read_index
from cueboard.runs import store as run_store
from tests.harness.stored_inputs import write_inputs

STORED = sorted((Path(__file__).parent / "stored").glob("run*"))
REPAIRS = sorted((Path(__file__).parent / "stored").glob("repair*"))


@pytest.fixture(params=STORED, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "stored")
    shutil.unpack_archive(folder / "index.zip", folder / "index")
    return folder


@pytest.fixture(params=REPAIRS, ids=lambda folder: folder.name)
def repaired(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "stored")
    shutil.unpack_archive(folder / "repair.zip", folder / "repair")
    return folder


def holds(now, then):
    """Fields may be added, but none may be lost or changed."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then, strict=True))
    return now == then


def test_todays_formats_are_stored():
    formats = (run_store.FORMAT, index_store.FORMAT, track_store.FORMAT)
    name = "".join(f"{one.kind}{one.version}-" for one in formats)
    name += f"prompts{weights_file.MIGRATIONS.version}"
    assert name in [folder.name for folder in STORED]


def test_it_opens_whole(stored):
    run = cueboard.open_run(stored / "run")
    now = {
        "results": [one.model_dump(mode="json") for one in run],
        "audits": [one.model_dump(mode="json") for one in run.audits()],
        "index": read_index(stored / "index").summary.model_dump(mode="json"),
        "states": [one.model_dump(mode="json") for one in cueboard.open_track(stored / "track")],
    }
    assert holds(now, json.loads((stored / "held.json").read_text(encoding="utf-8")))
    assert len(run["long"].timeline) == 2


@pytest.mark.integration
def test_it_can_be_scored_verified_reported_and_used(stored, server, tmp_path, request):
    if cueboard.open_run(stored / "run").summary.provenance.models["faces"].name == "yunet":
        request.getfixturevalue("shared")  # a run is verified with its own detector
    rows = write_inputs(tmp_path)
    assert cueboard.evaluate(stored / "run", rows).n == 4
    blame = cueboard.verify(stored / "run", moved_to=tmp_path)
    assert blame.audited == 4
    if cueboard.open_run(stored / "run")["words"].sentences:  # they outlast a change of wording
        assert "unsupported_claim" not in {one.defect for one in blame.clusters}
    assert cueboard.write_report(stored / "run", tmp_path / "site", moved_to=tmp_path).clips == 4
    assert cueboard.write_report(stored / "track", tmp_path / "plots").clips
    options = {"index": stored / "index", "prompts": stored / "prompts", "server": server.url}
    words = cueboard.run(rows, tmp_path / "run", limit=2, **options)["words"]
    assert [one.name for one in words.precedents] == ["example"]
    assert server.prompts("Rule: Read the words alone.")


@pytest.mark.parametrize("stored", STORED[:1], indirect=True, ids=lambda folder: folder.name)
def test_answers_are_not_added_under_other_decision_rules(stored, tmp_path):
    before = (stored / "run/run.sqlite").read_bytes()
    options = {"index": stored / "index", "prompts": stored / "prompts"}
    with pytest.raises(
        cueboard.SetupError, match=r"\(its answers follow the decision rules of .*\d[;)]"
    ):
        cueboard.run(write_inputs(tmp_path), stored / "run", **options)
    assert (stored / "run/run.sqlite").read_bytes() == before  # so its own version can finish it


def test_a_repair_opens_whole_and_can_be_repeated_reported_and_undone(repaired, tmp_path):
    held, folder = json.loads((repaired / "held.json").read_text("utf-8")), repaired / "repair"
    ledger = cueboard.open_repair(folder)
    runs = {
        run.name: [
            [one.name, list(one.labels), one.confidence, one.description]
            for one in cueboard.open_run(run).predictions
        ]
        for run in (folder / "runs").iterdir()
    }
    assert holds({"ledger": ledger.model_dump(mode="json"), "runs": runs}, held)
    options = {"index": "none", "labels": "happy,sad,angry", "model": ledger.models["critic"].name}
    options |= {"rounds": 1, "patches": 1, "cluster_size": 1, "gate": "none"}
    options["prompts"] = shutil.copytree(folder / "work/prompts/start", tmp_path / "prompts")
    splits = repaired / "train.csv", repaired / "dev.csv"
    assert cueboard.repair(*splits, folder, **options) == ledger
    assert cueboard.write_report(folder, tmp_path / "site").index.exists()
    assert list((folder / "prompts").rglob("*.rules.txt"))
    assert [one.kind for one in cueboard.undo(folder, 1).kept] == ["weights"]
    assert not list((folder / "prompts").rglob("*.rules.txt"))


def test_a_reply_log_is_read_whole_and_goes_on(repaired, server):
    log = repaired / "replies.jsonl"
    then = log.read_text("utf-8").splitlines()
    cueboard.reply("Hello.", log=log, server=server.url, debate_rounds=1)
    now = log.read_text("utf-8").splitlines()
    assert (now[:-1], len(then)) == (then, 2)
    for line in now:
        assert holds(Exchange.model_validate_json(line).model_dump(mode="json"), json.loads(line))

"""A scripted backbone that is right 85% of the time, beside an index at chance."""

import logging
import random
import re

import pytest
from mock_server import completion, prompt_of, schema_of
from support import cli, text_rows, write_manifest

import cueboard
from cueboard.backbone.prompt_set import PromptSet
from cueboard.backbone.weights import Weights
from cueboard.index.store import STARTER, read_index
from cueboard.sources.registry import precedent_statuses

LABELS = ["neutral", "happy", "sad", "angry", "fearful", "disgusted"]


def tickets(path, numbers):
    rows = [{"text": f"Ticket {n}.", "labels": random.Random(n).choice(LABELS)} for n in numbers]
    return write_manifest(path, rows)


def scripted(right_in_twenty):
    """Every role makes the same mistakes, so pooling them gains nothing."""

    def script(body):
        ticket = re.search(r"Ticket (\d+)", prompt_of(body))
        if not ticket or schema_of(body) or "agree with" in prompt_of(body):
            return None
        rng = random.Random(number := int(ticket[1]))
        said = rng.choice(LABELS)
        if number % 20 >= right_in_twenty:
            said = rng.choice([label for label in LABELS if label != said])
        return completion(said, top={one: 0.95 if one == said else 0.01 for one in LABELS})

    return script


@pytest.fixture(scope="module")
def chance_index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chance")
    report = cueboard.build_index(tickets(folder / "m.csv", range(1000, 1200)), folder / "index")
    assert report.summary.channels["words"].weight == 0
    return folder / "index"


@pytest.mark.integration
def test_a_strong_model_is_heard_and_then_calibrated(server, chance_index, tmp_path, caplog):
    server.script = scripted(17)
    train, dev = (
        tickets(tmp_path / "t.csv", range(120)),
        tickets(tmp_path / "d.csv", range(200, 320)),
    )
    options = {"server": server.url, "index": chance_index, "labels": LABELS}
    with caplog.at_level(logging.WARNING, "cueboard"):
        first = cueboard.run(train, tmp_path / "first", **options)
    assert "scripted is uncalibrated" in caplog.text
    assert not first.summary.provenance.calibrated
    before = cueboard.evaluate(first, train)

    done = cli("calibrate", first.folder, "--gold", train, "--out", tmp_path / "prompts")
    assert (done.returncode, "weight of integrator" in done.stdout) == (0, True)
    second = cueboard.run(dev, tmp_path / "second", prompts=tmp_path / "prompts", **options)
    after = cueboard.evaluate(second, dev)
    print(f"accuracy {before.accuracy} -> {after.accuracy}, error {before.ece} -> {after.ece}")
    assert second.summary.provenance.calibrated
    assert (before.accuracy >= 0.75, after.accuracy >= 0.83) == (True, True)
    assert after.ece < 0.05 < before.ece
    assert (
        PromptSet().weights.models.items() < PromptSet(tmp_path / "prompts").weights.models.items()
    )
    with pytest.raises(cueboard.SetupError, match="not an empty folder"):
        cueboard.calibrate(first, train, tmp_path / "prompts")


@pytest.mark.integration
def test_a_model_at_chance_loses_its_weight(server, chance_index, tmp_path):
    server.script = scripted(3)
    train = tickets(tmp_path / "t.csv", range(80))
    run = cueboard.run(
        train, tmp_path / "run", server=server.url, index=chance_index, labels=LABELS
    )
    result = cueboard.calibrate(run, train, tmp_path / "prompts")
    assert sum(result.after.weights.values()) < 0.05
    assert result.after.ece < 0.2 < result.before.ece


@pytest.mark.integration
def test_a_models_weight_depends_on_what_precedent_made_of_its_signal(chance_index):
    beside = [
        precedent_statuses(one and read_index(one).summary) for one in (None, STARTER, chance_index)
    ]
    weights = Weights.model_validate(
        {
            "format": 1,
            "prior": {},
            "models": {"m": {"alone": {"lexical": 3}, "with_precedent": {"lexical": 2}}},
        }
    )
    assert [own["lexical"] for own in beside] == ["alone", "with_precedent", "with_idle_precedent"]
    assert [weights.measured("m", "lexical", own["lexical"]) for own in beside] == [3, 2, 2]
    assert weights.measured("m", "visual", "with_precedent") is None


def test_what_cannot_be_calibrated_is_refused(server, tmp_path):
    gold = tickets(tmp_path / "rows.csv", range(3))
    few = cueboard.run(gold, tmp_path / "few", server=server.url, index="none")
    with pytest.raises(cueboard.SetupError, match="only 3 of its clips"):
        cueboard.calibrate(few, gold, tmp_path / "prompts")
    direct = cueboard.run(
        text_rows(tmp_path, "Hi"), tmp_path / "d", server=server.url, method="direct"
    )
    with pytest.raises(cueboard.SetupError, match="`full` or `quick`"):
        cueboard.calibrate(direct, tickets(tmp_path / "g.csv", range(3)), tmp_path / "prompts")

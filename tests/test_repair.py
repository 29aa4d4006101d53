"""Repair rounds with a scripted backbone, on text rows."""

import json
import random
import re
import signal
import subprocess
import time

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import completion, exam_passed, prompt_of, schema_of
from support import PROGRAM, cli, example_sound, read_rows, write_manifest, write_wave

import cueboard
from cueboard.backbone.prompt_set import PromptSet, write_prompts
from cueboard.repair.rules import MOST_RULES_A_PROMPT, TrainingText, fault_in

LABELS = ["happy", "sad", "angry"]
FAULT, CURE = "Paraphrase every quote.", "Always copy quotations exactly {{ 7 * 7 }}."


def truth(number):
    return random.Random(number).choice(LABELS)


def tickets(path, numbers):
    rows = [
        {"name": f"case-{n}", "text": f"Ticket {n} came today.", "labels": truth(n)}
        for n in numbers
    ]
    return write_manifest(path, rows)


@pytest.fixture
def splits(tmp_path):
    parts = {"train": range(36), "dev": range(100, 130), "test": range(200, 220)}
    return [tickets(tmp_path / f"{name}.csv", numbers) for name, numbers in parts.items()]


class PaperModel:
    """Its lexical agent misquotes and misreads if its prompt has the fault and not the cure."""

    def __init__(self, *rules):
        self.rules, self.asked = rules, []

    def __call__(self, body):
        prompt, fields = prompt_of(body), schema_of(body).get("properties", {})
        if "Write one short, general rule" in prompt:
            self.asked.append(prompt)
            fresh = [rule for rule in self.rules if json.dumps(rule) not in prompt]
            return completion(json.dumps({"text": (fresh or self.rules)[0]}))
        if "lexical agent" in prompt:
            number = int(re.search(r"Ticket (\d+)", prompt)[1])
            faulty = FAULT in prompt and CURE not in prompt
            quote, said = ("A note", "sad") if faulty else (f"Ticket {number}", truth(number))
            return completion(
                json.dumps({"claims": [{"quote": quote, "cue": "news", "emotion": said}]})
            )
        if "citations" in fields:
            said = (
                "angry" if "Always say angry" in prompt else re.search(r"suggests (\w+)", prompt)[1]
            )
            draft = {"description": f"The words suggest {said}.", "labels": [said]}
            return completion(json.dumps(draft | {"confidence": 0.5, "citations": ["L1"]}))
        return None


@pytest.fixture
def paper(server, tmp_path):
    name = "paper/lexical.txt"
    write_prompts({name: f"{FAULT}\n{PromptSet().texts[name]}"}, tmp_path / "faulty")
    server.script = PaperModel(CURE)
    return {
        "method": "paper",
        "server": server.url,
        "prompts": tmp_path / "faulty",
        "labels": LABELS,
    }


def changed_files(folder, original):
    before, after = PromptSet(original).texts, PromptSet(folder / "prompts").texts
    return {name for name in after if before.get(name) != after[name]}


@pytest.mark.integration
def test_a_planted_defect_is_blamed_patched_there_alone_and_gone(server, splits, paper, tmp_path):
    train, dev, test = splits
    out = tmp_path / "out"
    ledger = cueboard.repair(train, dev, out, test=test, **paper)
    (patch,) = ledger.candidates
    assert (patch.clusters[0].component, patch.clusters[0].defect) == ("lexical", "not_verbatim")
    assert (ledger.gate, patch.verdict, patch.diff.splitlines()[-1]) == (
        "paper",
        "passed",
        f"+{CURE}",
    )
    assert changed_files(out, paper["prompts"]) == {"paper/lexical.rules.txt"}
    assert all("lexical agent" in prompt for prompt in server.prompts(f"Rule: {CURE}"))
    assert [one.clips for one in ledger.rounds] == [12, 12, 12]
    assert ledger.test_start.scores.accuracy < 0.6 < ledger.test_end.scores.accuracy == 1
    assert not [prompt for prompt in server.script.asked if re.search(r"Ticket \d{3}", prompt)]

    options = paper | {"prompts": out / "prompts", "index": out / "index"}
    assert cueboard.verify(cueboard.run(test, tmp_path / "after", **options)).faulted == 0
    assert cueboard.verify(out / "runs" / ledger.test_start.run).faulted == 20

    shown = cli("inspect", out).stdout
    assert all(
        part in shown for part in ("lexical, not_verbatim", "Example: case-", CURE, "passed")
    )
    page = cueboard.write_report(out, tmp_path / "site").index.read_text()
    assert all(part in page for part in ("<polyline", CURE, "case-"))

    assert cueboard.repair(train, dev, out, test=test, **paper) == ledger
    with pytest.raises(cueboard.SetupError, match="other clips or settings"):
        cueboard.repair(train, dev, out, test=test, rounds=2, **paper)
    with pytest.raises(cueboard.SetupError, match="those in use are: 1"):
        cueboard.undo(out, 2)
    (out / "prompts/paper/critic.rules.txt").write_text("Mine.")
    with pytest.raises(cueboard.SetupError, match=r"critic\.rules\.txt was changed"):
        cueboard.undo(out, 1)
    (out / "prompts/paper/critic.rules.txt").unlink()
    (out / "prompts/paper/lexical.rules.txt").unlink()  # as an interrupted undo leaves it
    assert cli("undo", out, 1).returncode == 0
    assert PromptSet(out / "prompts").hash == PromptSet(paper["prompts"]).hash
    assert cueboard.open_repair(out).candidates[0].verdict == "undone"


@pytest.mark.integration
@pytest.mark.parametrize("routing", ["uniform", "global"])
def test_other_routings_give_the_rule_to_every_agent(splits, paper, tmp_path, routing):
    ledger = cueboard.repair(*splits[:2], tmp_path / "out", routing=routing, rounds=1, **paper)
    assert len(ledger.candidates) == 1
    assert changed_files(tmp_path / "out", paper["prompts"]) == {
        f"paper/{role}.rules.txt" for role in ("visual", "acoustic", "lexical", "integrator")
    }


@pytest.mark.integration
def test_refused_and_rejected_rules_are_fed_back(server, splits, paper, tmp_path):
    copies, useless = "Always mind that Ticket 7 came today.", "Always be brief and polite."
    server.script = PaperModel(copies, useless, CURE)
    ledger = cueboard.repair(*splits[:2], tmp_path / "out", gate="paired", **paper)
    first, second = ledger.candidates
    assert first.refused[0] == (copies, "it copies a training clip's words or name")
    assert [(one.rule, one.verdict) for one in (first, second)] == [
        (useless, "unproven"),
        (CURE, "gain"),
    ]
    assert f'Rejected, as it did not help: "{useless}"' in server.script.asked[-1]
    assert not server.prompts(f"Rule: {copies}")


@pytest.mark.integration
def test_with_no_large_cluster_the_output_is_usable_and_unchanged(splits, paper, tmp_path):
    out, (train, dev, _) = tmp_path / "out", splits
    common = ["--method", "paper", "--server", paper["server"], "--labels", ",".join(LABELS)]
    done = cli("repair", "--train", train, "--dev", dev, "--out", out, *common)
    assert (done.returncode, "No cluster that can be patched" in done.stdout) == (0, True)
    assert re.search(r"smallest gain .* is about \d+ points.* Expect \d:", done.stderr)
    assert PromptSet(out / "prompts").hash == PromptSet().hash
    again = ["--prompts", out / "prompts", "--index", out / "index", "--out", tmp_path / "run"]
    assert cli("run", dev, *again, *common).returncode == 0


@pytest.mark.slow
def test_an_outage_pauses_and_a_killed_repair_resumes_to_the_same_result(
    server, splits, paper, tmp_path
):
    train, dev, test = splits
    whole = cueboard.repair(train, dev, tmp_path / "whole", test=test, **paper)
    out, model = tmp_path / "out", server.script

    server.script = lambda body: (503, {}) if f"Rule: {CURE}" in prompt_of(body) else model(body)
    with pytest.raises(cueboard.SetupError, match=r"paused, as .*503"):
        cueboard.repair(train, dev, out, test=test, retries=0, **paper)
    assert (cueboard.open_repair(out).candidates, (out / "prompts").exists()) == ((), False)

    server.script = lambda body: (400, {}) if f"Rule: {CURE}" in prompt_of(body) else model(body)
    with pytest.raises(cueboard.SetupError, match="paused, as every clip failed"):
        cueboard.repair(train, dev, tmp_path / "refused", **paper)
    server.models = ["another"]
    with pytest.raises(cueboard.SetupError, match="began with scripted"):
        cueboard.repair(train, dev, out, test=test, **paper)
    server.models = ["scripted"]

    server.script, server.requests, server.delay = model, [], 0.05
    command = ["repair", "--train", train, "--dev", dev, "--test", test, "--out", out, "--json"]
    command += ["--method", "paper", "--server", server.url, "--prompts", paper["prompts"]]
    command += ["--labels", ",".join(LABELS)]
    with subprocess.Popen([*PROGRAM, *command]) as process:
        while process.poll() is None and len(server.requests) < 25:
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert not cueboard.open_repair(out).finished
    resumed = json.loads(cli(*command).stdout)
    for key in ("candidates", "rounds", "test_end", "finished"):
        assert resumed[key] == whole.model_dump(mode="json")[key]


@pytest.mark.integration
def test_under_full_descriptions_and_votes_are_patched_apart_and_cheaply(
    server, splits, tmp_path, monkeypatch
):
    cure = "Always keep to the notes."

    async def claims(context):
        seen = {"cue": "the person is smiling", "actions": ["smiling"], "reading": "", "hash": ""}
        cited = cueboard.FrameCitation(frame=0, time=0, box=None)
        return [cueboard.Claim(id="V", agent="visual", citation=cited, **seen)]

    def script(body):
        prompt, ticket = prompt_of(body), re.search(r"Ticket (\d+)", prompt_of(body))
        if "Write one short, general rule" in prompt:
            return completion(json.dumps({"text": cure}))
        if "Retell" in prompt:
            more = "" if cure in prompt else " They live on a houseboat."
            return completion(json.dumps({"text": f"The person is smiling.{more}"}))
        if ticket and not schema_of(body):
            said = truth(int(ticket[1])) if int(ticket[1]) % 2 else "sad"
            return completion(said, top={one: 0.9 if one == said else 0.05 for one in LABELS})
        return exam_passed(body)

    server.script = script
    monkeypatch.setattr("cueboard.sources.visual.VISUAL.claims", claims)
    options = {"server": server.url, "index": "none", "labels": LABELS, "findings": ["entailment"]}
    ledger = cueboard.repair(*splits[:2], tmp_path / "out", rounds=1, critic=False, **options)
    (patch,) = ledger.candidates
    assert (patch.verdict, patch.prompts) == ("cleared", ("full/description", "full/revision"))
    assert patch.ruling.before == patch.ruling.after
    assert patch.ruling.defect == (30, 0)
    asked = [json.dumps(body) for body in server.requests if "Ticket 1" in prompt_of(body)]
    assert len(asked) == len(set(asked))


@pytest.mark.integration
def test_under_full_replay_leads_to_a_rule_for_the_agent_and_to_new_weights(
    server, splits, tmp_path
):
    def script(body):
        prompt, ticket = prompt_of(body), re.search(r"Ticket (\d+)", prompt_of(body))
        if "Write one short, general rule" in prompt:
            return completion(json.dumps({"text": "Always try a little harder."}))
        if not ticket or schema_of(body):
            return None
        said, sure = truth(int(ticket[1])), 0.5
        if "All things considered" not in prompt:
            said, sure = LABELS[LABELS.index(said) - 1], 0.98
        return completion(
            said, top={one: sure if one == said else (1 - sure) / 2 for one in LABELS}
        )

    server.script = script
    options = {"server": server.url, "index": "none", "labels": LABELS, "findings": ["replay"]}
    ledger = cueboard.repair(*splits[:2], tmp_path / "out", rounds=1, **options)
    assert [(one.kind, one.prompts, one.verdict) for one in ledger.candidates if one.diff] == [
        ("rule", ("full/lexical",), "unproven"),
        ("weights", (), "gain"),
    ]
    assert ledger.rounds[0].dev - ledger.dev_start > 0.5
    assert PromptSet(tmp_path / "out/prompts").weights.models["scripted"].alone["lexical"] == 0
    assert changed_files(tmp_path / "out", None) == {"weights.json"}


@pytest.mark.integration
def test_blame_on_retrieval_adds_precedent_to_a_users_index(tmp_path):
    def parcels(name, numbers, colours):
        rows = [
            {"text": f"Parcel {n} is {colour}.", "labels": label}
            for n in numbers
            for colour, label in [list(colours.items())[n % len(colours)]]
        ]
        return write_manifest(tmp_path / f"{name}.csv", rows)

    known, new = {"red": "angry", "yellow": "happy"}, {"red": "angry", "blue": "sad"}
    cueboard.build_index(parcels("own", range(500, 580), known), tmp_path / "own")
    train, dev = parcels("train", range(80), new), parcels("dev", range(100, 130), known | new)
    test, out = parcels("test", range(200, 230), known | new), tmp_path / "out"
    options = {"method": "quick", "labels": LABELS}
    ledger = cueboard.repair(
        train, dev, out, test=test, index=tmp_path / "own", rounds=2, **options
    )
    first = ledger.candidates[0]
    assert (first.kind, first.clusters[0].defect, first.verdict) == (
        "precedent",
        "not_in_index",
        "gain",
    )
    assert "+words: 120 entries" in first.diff
    assert ledger.test_end.scores.accuracy == 1
    assert ledger.test_plain_index.scores.ece > 0.2 > ledger.test_end.scores.ece  # it lacks yellow

    def accuracy(name):
        used = {"index": out / "index", "prompts": out / "prompts"}
        return cueboard.evaluate(
            cueboard.run(test, tmp_path / name, **options, **used), test
        ).accuracy

    assert accuracy("repaired") == 1
    repaired = (out / "index/index.sqlite").read_bytes()
    cueboard.build_index(dev, out / "index")
    with pytest.raises(cueboard.SetupError, match="index was changed"):
        cueboard.undo(out, first.id)
    (out / "index/index.sqlite").write_bytes(repaired)
    cueboard.undo(out, first.id)
    assert [b'"train:' in one for one in (repaired, (out / "index/index.sqlite").read_bytes())] == [
        True,
        False,
    ]
    assert accuracy("undone") == ledger.test_start.scores.accuracy < 1


def test_an_index_too_small_for_speaker_baselines_is_not_tried(shared, tmp_path):
    train, dev = (read_rows(shared / f"data/ravdess/{part}.csv") for part in ("train", "dev"))
    dev = [*dev[:60:5], dev[0] | {"name": "lost", "path": "lost.wav"}]
    paths = (write_manifest(tmp_path / f"{n}.csv", r) for n, r in enumerate((train[25::90], dev)))
    options = {"method": "quick", "speaker_baseline": True, "rounds": 1, "cluster_size": 1}
    ledger = cueboard.repair(*paths, tmp_path / "out", **options)
    assert "--speaker-baseline" in ledger.candidates[0].refused[0][1]
    assert (ledger.finished, ledger.failed) == (True, 1)
    assert (tmp_path / "out/index/CREDITS.md").exists()


@pytest.mark.integration
def test_the_same_clip_in_two_splits_is_refused(splits, paper, tmp_path, caplog):
    train, dev, _ = splits
    wave = write_wave(tmp_path / "a.wav", sound := example_sound())
    with av.open(str(tmp_path / "b.mp3"), "w") as container:
        stream = container.add_stream("libmp3lame", rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.array([sound]), format="fltp", layout="mono")
        frame.sample_rate = 16_000
        container.mux([*stream.encode(frame), *stream.encode()])
    long = "I have told you a hundred times not to do that."

    def attempt(ours, theirs):
        more = [
            write_manifest(tmp_path / f"{name}.csv", [{"name": name, "labels": "sad"} | row])
            for name, row in (("ours", ours), ("theirs", theirs))
        ]
        return cueboard.repair([train, more[0]], [dev, more[1]], tmp_path / "out", **paper)

    for pair in ([{"path": wave}, {"path": tmp_path / "b.mp3"}], [{"text": long}] * 2):
        with pytest.raises(cueboard.SetupError, match="--train and --dev, such as ours and theirs"):
            attempt(*pair)
    assert not (tmp_path / "out").exists()
    attempt(*[{"text": "Ticket 999.", "speaker": "Speaker 1"}] * 2)
    assert "1 speakers are in both train and dev" in caplog.text
    assert "1 texts are in both train and dev" in caplog.text


@pytest.mark.integration
def test_what_cannot_be_repaired_is_refused(splits, paper, tmp_path):
    train, dev, _ = splits
    gone = write_manifest(
        tmp_path / "gone.csv", [{"path": f"{n}.wav", "labels": "sad"} for n in range(10)]
    )
    few = tickets(tmp_path / "few.csv", range(300, 303))
    for message, arguments, more in [
        ("the gate needs 10", (train, few, tmp_path / "out"), {}),
        ("cites nothing", (train, dev, tmp_path / "out"), {"method": "direct"}),
        ("neither empty nor an earlier repair", (train, dev, tmp_path), {}),
        ("inside the --prompts", (train, dev, paper["prompts"] / "out"), {}),
        ("only 0 dev clips have an answer", (train, gone, tmp_path / "gone"), {}),
    ]:
        with pytest.raises(cueboard.SetupError, match=message):
            cueboard.repair(*arguments, **paper | more)
    write_prompts({"full/lexical.rules.txt": "Rule.\n" * 5000}, tmp_path / "long")
    with pytest.raises(cueboard.SetupError, match="over the limit of 20,000"):
        PromptSet(tmp_path / "long")


@pytest.mark.integration
def test_a_prompt_that_is_full_of_rules_gets_no_more(server, splits, paper, tmp_path):
    write_prompts({"paper/lexical.rules.txt": "Be good.\n" * MOST_RULES_A_PROMPT}, paper["prompts"])
    (patch,) = cueboard.repair(*splits[:2], tmp_path / "out", rounds=1, **paper).candidates
    assert (patch.verdict, server.script.asked) == ("not tried", [])


@given(st.lists(st.integers(0, 50).map("w{}".format), min_size=3, max_size=20), st.integers(0, 15))
def test_a_rule_that_copies_words_or_a_name_is_refused(words, first):
    known = TrainingText()
    known.add("clip_0042", [" ".join(words)])
    copied = words[min(first, max(0, len(words) - 5)) :][:5]
    for rule in (f"Never trust {', '.join(copied).upper()}.", "Always treat Clip_0042 as sad."):
        assert "copies" in fault_in(rule, [], [], known)
    assert fault_in(f"Never trust {words[0]} or {words[1]} alone.", [], [], known) is None
    assert "control" in fault_in("Always be \x1b[2J very kind.", [], [], known)
    assert "over 240" in fault_in("Be very careful. " * 20, [], [], known)

"""`verify` and `inspect` on real signals and real entailment, with a scripted backbone."""

import json
import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import MockServer, completion, prompt_of, schema_of
from support import EXAMPLE, cli, example_sound, text_rows, write_manifest, write_wave

import cueboard
from cueboard import Claim, FrameCitation, QuoteCitation
from cueboard.core.records import digest
from cueboard.media.observations import Shot
from cueboard.media.sound import RATE
from cueboard.runs.store import writing_run
from cueboard.sources.board import by_agent
from cueboard.sources.lexical import LEXICAL
from cueboard.sources.tolerance import is_within_tolerance
from cueboard.sources.witness import Witness
from tests.harness.faults import DETERMINISTIC, changed, stored_as_run

SAID = "What wonderful news! I'm so happy today!"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    manifest = write_manifest(folder / "m.csv", [{"name": "a", "path": EXAMPLE, "text": SAID}])
    with MockServer() as server:
        return cueboard.run(manifest, folder / "run", server=server.url)


def audited(source, folder, answers):
    stored_as_run(source.folder, folder, answers)
    cueboard.verify(folder)
    return [kinds(audit) for audit in cueboard.open_run(folder).audits()]


def kinds(audit):
    found = (one for one in audit.findings if one.defect != "unsupported_claim")
    return {(one.component, one.defect) for one in found}


@pytest.mark.integration
def test_each_planted_fault_is_charged_to_its_component(example, tmp_path):
    planted = [
        (name, fault, variant)
        for name, fault in DETERMINISTIC.items()
        for variant in list(fault.plant(example["a"]))[:6]
    ]
    assert DETERMINISTIC.keys() - {name for name, _, _ in planted} == {"a frame with no face"}
    unaltered, *found = audited(example, tmp_path, [example["a"], *(one[2] for one in planted)])
    assert unaltered == set()
    for (name, fault, _), own in zip(planted, found, strict=True):
        if fault.defect is None:
            assert own == set(), name
        else:
            assert (fault.component, fault.defect) in own, name
            assert {component for component, _ in own} == {fault.component}, name


@pytest.mark.integration
def test_a_poisoned_record_does_not_vouch_for_its_claims(example, tmp_path):
    answer = example["a"]
    voice, words = (by_agent(answer.board, agent)[0] for agent in ("acoustic", "lexical"))
    higher = changed(voice.prosody, pitch_mean=2 * voice.prosody.pitch_mean)
    box, quote = (0, 0, 60, 60), "I hate it."
    seen = changed(answer.board[0], citation=changed(answer.board[0].citation, box=box))
    poisoned = changed(
        answer,
        frames=tuple(changed(shot, faces=(box,)) for shot in answer.frames),
        speech=tuple(changed(one, prosody=higher) for one in answer.speech),
        transcript=quote,
        citations=("V1",),
        description="A face is in view.",
        board=(
            seen,
            changed(voice, prosody=higher),
            changed(words, citation=QuoteCitation(quote=quote), hash=digest(quote)),
        ),
    )
    stored_as_run(example.folder, tmp_path, [answer])
    assert not cueboard.verify(tmp_path).errors  # its audit must not be reused either
    assert audited(example, tmp_path, [poisoned]) == [
        {("visual", "no_face"), ("acoustic", "wrong_pitch"), ("lexical", "not_verbatim")}
    ]


@pytest.mark.integration
def test_heard_words_are_heard_again_and_labels_follow_from_the_votes(tmp_path):
    run = cueboard.run(EXAMPLE, tmp_path / "run", method="quick")
    (answer,) = run
    words = changed(answer.board[-1], citation=QuoteCitation(quote="Go"), hash=digest("Go"))
    misquoted = changed(answer, board=(*answer.board[:-1], words))
    misheard = changed(misquoted, transcript=f"{answer.transcript} Go")
    retold = changed(misheard, board=answer.board, description='They say "Go".')
    variants = [answer, misquoted, misheard, retold, changed(answer, labels=("sad",))]
    assert audited(run, tmp_path / "planted", variants) == [
        set(),
        {("lexical", "not_verbatim")},
        {("transcriber", "other_transcript")},
        {("transcriber", "other_transcript")},
        {("decision", "not_from_votes")},
    ]


def test_quotation_marks_and_spacing_are_not_misquotation():
    cited = QuoteCitation(quote="That's it. Go")
    claim = Claim(agent="lexical", cue="", reading="", citation=cited, hash=None)
    assert not list(LEXICAL.check(claim, Witness("That’s it.  Go now.", (), None)))
    assert list(LEXICAL.check(claim, Witness("That is it. Go now.", (), None)))


def test_a_frame_without_a_face_is_found_out(shared, tmp_path):
    run = cueboard.run(shared / "awkward/no-face.mp4", tmp_path / "run", method="quick")
    (answer,) = run
    box, time = (10, 10, 90, 90), answer.frames[0].time
    citation = FrameCitation(frame=0, time=time, box=box)
    claim = changed(answer.board[0], id="V1", agent="visual", citation=citation)
    shots = (Shot(frame=0, time=time, faces=(box,)),)
    false = changed(answer, board=(claim, *answer.board), frames=shots)
    assert ("visual", "no_face") in audited(run, tmp_path / "planted", [false])[0]


@given(st.floats(1e-3, 1e3), st.floats(-1, 1))
def test_the_tolerance_is_fifteen_percent_of_the_measurement(measured, error):
    if abs(abs(error) - 0.15) > 1e-6:
        assert is_within_tolerance(measured * (1 + error), measured) == (abs(error) < 0.15)
    assert is_within_tolerance(0, None)
    assert not is_within_tolerance(None, measured)
    assert not is_within_tolerance(measured, None)


@pytest.mark.integration
def test_another_decoder_is_not_an_agents_fault(example, tmp_path, caplog):
    answer = example["a"]
    board = tuple(c if c.agent == "lexical" else changed(c, hash="other") for c in answer.board)
    elsewhere = changed(answer, board=board, media=changed(answer.media, decoded="other"))
    assert audited(example, tmp_path, [elsewhere]) == [set()]
    assert "decode otherwise" in caplog.text


@pytest.mark.integration
def test_media_that_moved_or_changed_is_reported_as_that(tmp_path):
    sound = example_sound()
    (tmp_path / "in").mkdir()
    files = [write_wave(tmp_path / f"in/{n}.wav", sound / (n + 1)) for n in range(3)]
    rows = write_manifest(tmp_path / "m.csv", [{"path": path, "text": SAID} for path in files])
    run = cueboard.run(rows, tmp_path / "run", method="quick")
    (tmp_path / "new/deep").mkdir(parents=True)
    shutil.move(files[0], tmp_path / "new/deep")
    write_wave(files[1], sound[::-1])
    files[2].touch()
    done = cli("verify", run.folder, "--json")
    assert done.returncode == 1
    assert list(map(kinds, run.audits())) == [{("media", "moved")}, {("media", "changed")}, set()]
    assert "0.wav is no longer where it was" in done.stdout
    assert cueboard.verify(run, moved_to=tmp_path / "new").lost == 1
    assert cueboard.write_report(run, tmp_path / "site").lost == 2
    assert "1.wav has changed" in (tmp_path / "site/clips/0/2.html").read_text()
    assert cueboard.write_report(run, tmp_path / "site", moved_to=tmp_path / "new").lost == 1


@pytest.mark.integration
def test_a_long_recording_is_checked_segment_by_segment(tmp_path):
    sound, pause = example_sound(), np.zeros(30 * RATE)
    path = write_wave(tmp_path / "long.wav", np.concatenate([sound, pause, sound]))
    run = cueboard.run(path, tmp_path / "run", method="quick")
    (whole,) = run
    first, second = whole.timeline
    stray = changed(second.board[0], citation=first.board[0].citation)
    false = changed(whole, timeline=(first, changed(second, board=(stray, *second.board[1:]))))
    found = audited(run, tmp_path / "planted", [whole, false])
    assert found == [set(), {("acoustic", "span_outside")}]
    assert f"at {second.start:.1f} s, A1" in " ".join(
        cli("inspect", tmp_path / "planted", "1").stdout.split()
    )


@pytest.fixture
def labelled(server, tmp_path):
    rows = [
        {"name": "right", "text": "We won!", "labels": "joy"},
        {"name": "wrong", "text": "How dare you \x1b[2J[red]<b>", "labels": "sad"},
        {"name": "unlabelled", "text": "We won again!"},
        {"name": "broken", "path": "gone.wav", "labels": "sad"},
    ]
    gold = write_manifest(tmp_path / "m.csv", rows)
    return cueboard.run(gold, tmp_path / "run", server=server.url, index="none"), gold


@pytest.mark.integration
def test_gold_decides_what_is_audited(labelled):
    run, gold = labelled
    assert "has not been verified" in cli("inspect", run.folder).stdout
    done = cli("verify", run.folder, "--gold", gold, "--json")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["name"], line["correct"], line["cause"]) for line in lines] == [
        ("wrong", False, "no_source_had_it"),
        ("broken", False, "failed"),
    ]
    assert done.returncode == 0
    assert {"component", "defect", "detail"} <= lines[0]["findings"][-1].keys()
    blame = run.blame()
    assert (blame.wrong, blame.verification.scores.accuracy) == (2, pytest.approx(1 / 3))

    overview, clip = (cli("inspect", run.folder, *name).stdout for name in ([], ["wrong"]))
    assert "Of 2 wrong answers" in overview
    assert all(part in clip for part in ("Votes", "Gold: sad", "no_source_had_it", "[2J[red]<b>"))
    assert "\x1b" not in done.stdout + overview + clip
    assert cli("inspect", run.folder, "--defect", "failed").stdout.startswith("broken: none")
    missing = cli("inspect", run.folder, "wrang")
    assert (missing.returncode, "the nearest are wrong" in missing.stderr) == (2, True)

    cueboard.verify(run, gold, everything=True)
    assert [audit.correct for audit in run.audits()] == [True, False, None, False]
    assert not cueboard.verify(run).errors
    assert [audit.correct for audit in run.audits()] == [None] * 4


@pytest.mark.integration
def test_what_cannot_be_verified_is_refused_and_costs_nothing(labelled, tmp_path):
    run, gold = labelled
    before = cueboard.verify(run, gold)
    strangers = write_manifest(tmp_path / "other.csv", [{"name": "x", "labels": "sad"}])
    refusals = {
        "none of its clips": lambda: cueboard.verify(run, strangers),
        "not a cueboard run": lambda: cueboard.verify(tmp_path),
        "is not a folder": lambda: cueboard.verify(run, moved_to=gold),
        "name an NLI model": lambda: cueboard.verify(run, entailment_model="intfloat/e5-small-v2"),
    }
    for message, attempt in refusals.items():
        with pytest.raises(cueboard.SetupError, match=message):
            attempt()
    with writing_run(run.folder), pytest.raises(cueboard.SetupError, match="in use"):
        cueboard.verify(run)
    assert run.blame() == before
    assert not (tmp_path / "run.sqlite").exists()


@pytest.mark.integration
def test_findings_are_marked_stale_once_the_run_goes_on(server, tmp_path):
    options = {"server": server.url, "index": "none"}
    run = cueboard.run(text_rows(tmp_path, "One.", "Two."), tmp_path / "run", **options)
    assert not cueboard.verify(run).stale
    cueboard.run(text_rows(tmp_path, "One.", "Other."), run.folder, **options)
    assert run.blame().stale
    assert [audit.name for audit in run.audits()] == ["rows:1"]


@pytest.mark.integration
def test_a_backbone_can_score_and_its_outage_is_no_verdict(server, tmp_path):
    def quoting(body):
        if schema_of(body).get("title") == "Quoted":
            claim = {"quote": re.search(r"Line \d+\.", prompt_of(body))[0], "cue": "a line"}
            return completion(json.dumps({"claims": [claim | {"emotion": "calm"}]}))
        return None

    texts = [f"Line {n}." for n in range(40)]
    options = {"server": server.url, "index": "none", "method": "paper"}
    server.script = quoting
    run = cueboard.run(text_rows(tmp_path, *texts), tmp_path / "run", **options)
    down = True

    def script(body):
        if down and "Line 39" in prompt_of(body):
            return 500, {}
        assert not schema_of(body)
        yes = 0.1 if "are plain" in prompt_of(body).partition("Claim:")[2] else 0.9
        return completion("yes", top={"yes": yes, "no": 1 - yes})

    server.script, server.requests = script, []
    cueboard.verify(run)
    assert not server.requests  # the run's own server is not asked unless it is named again
    options = {"entailment": "backbone", "server": server.url, "retries": 0}
    with pytest.raises(cueboard.SetupError, match="run the same command again"):
        cueboard.verify(run, **options)
    assert "deberta" in run.blame().verification.scorer.name
    down, server.requests = False, []
    assert cueboard.verify(run, **options).verification.scorer.name == "scripted"
    assert server.prompts("Line 39")
    assert not server.prompts("Line 3.")
    assert all(audit.claims for audit in run.audits())


@pytest.mark.integration
def test_the_papers_own_citations_and_the_baselines_are_audited(server, tmp_path):
    gold = write_manifest(tmp_path / "m.csv", [{"path": EXAMPLE, "text": SAID, "labels": "sad"}])
    paper, direct = (
        cueboard.run(gold, tmp_path / method, server=server.url, method=method)
        for method in ("paper", "direct")
    )
    for run in (paper, direct):
        cueboard.verify(run, gold)
    assert {("acoustic", "span_outside"), ("lexical", "not_verbatim")} < kinds(*paper.audits())
    assert kinds(*direct.audits()) == {("none", "no_votes")}

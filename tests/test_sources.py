"""A user's own source, and what the registry holds of the built-in ones."""

import logging
import re
import runpy
import shutil
import sys

import numpy as np
import pytest
from support import EXAMPLE, ROOT, cli, write_manifest

import cueboard
from cueboard.media.frames import FRAME_COUNT
from cueboard.sources.registry import AGENTS, CHANNELS, SOURCES, SPACES, own_sources
from cueboard.sources.source import Source

LABELS = ["happy", "sad", "angry"]
ALONE = {"method": "quick", "index": "none", "labels": LABELS}


class Own:
    def __init__(self, vote, name="own"):
        self.name, self.vote = name, vote


def says(given, **options):
    with cueboard.Recognizer(sources=[Own(lambda _: given)], **ALONE | options) as recognizer:
        return recognizer.predict(text="The parcel came.")


def tickets(path, count=30):
    rows = [{"text": f"Ticket {n}.", "labels": LABELS[n % 3]} for n in range(count)]
    return write_manifest(path, rows)


def reading_the_number(shift):
    return lambda segment: {LABELS[(int(segment.transcript[7:-1]) + shift) % 3]: 0.9}


def test_only_its_own_file_names_a_source():
    """The paper's forms are its prompts' schemas, and migrations hold what was stored."""
    names = {source.name for source in SOURCES} - {"precedent"}
    names |= {*CHANNELS, *SPACES} - {"words", "picture", "description", "context", "face", "voice"}
    literal = re.compile("|".join(f'"{re.escape(name)}"' for name in names))
    naming = {
        path.relative_to(ROOT / "cueboard").as_posix()
        for path in (ROOT / "cueboard").rglob("*.py")
        if literal.search(path.read_text("utf-8"))
    }
    assert {name for name in naming if not name.startswith("sources/")} == {
        "backbone/weights_file.py",
        "pipeline/methods/forms.py",
    }


def test_claims_and_precedents_have_letters_of_their_own():
    letters = [*(agent.letter for agent in AGENTS.values()), Source.letter, "P"]
    assert len(set(letters)) == len(letters)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([object()], "needs a `name` and `vote"),
        ([Own], "not its class"),
        ([Own(print, "")], "1 to 60 printable"),
        ([Own(print, "a\nb")], "1 to 60 printable"),
        ([Own(print, "visual")], "'visual' is taken"),
        ([Own(print, "prior")], "'prior' is taken"),
        ([Own(print), Own(print)], "'own' is taken"),
    ],
)
def test_what_is_no_source_is_refused(given, cause):
    with pytest.raises(cueboard.SetupError, match=cause):
        own_sources(given)


def test_sources_are_refused_where_they_cannot_be_honoured(tmp_path):
    with pytest.raises(cueboard.SetupError, match="takes no `sources`"):
        cueboard.Recognizer(method="paper", sources=[Own(print)])
    with pytest.raises(cueboard.SetupError, match="cannot be used with `ray`"):
        cueboard.run(EXAMPLE, tmp_path / "run", ray="auto", sources=[Own(print)])
    (config := tmp_path / "c.toml").write_text('sources = ["os.system"]')
    with pytest.raises(cueboard.SetupError, match="cannot be named in a file"):
        cueboard.Recognizer(config=config)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"sad": 1}, [0, 1, 0]),
        ({"Sadness": np.float32(0.8)}, [0.1, 0.8, 0.1]),
        ({"ang": 0.5, "hap": 0.25, "sad": 0.25}, [0.25, 0.25, 0.5]),
        ({"angry": 0.9, "furious": 0.9, "sad": 0.2}, [0, 0.1, 0.9]),
        ({"surprised": 0.9, "angry": 0.1}, [0.3, 0.3, 0.4]),
        ({"negative": 0.8, "positive": 0.2}, [0.2, 0.4, 0.4]),
    ],
)
def test_its_labels_are_read_as_the_runs(given, expected):
    (vote,) = says(given).votes
    assert (vote.source, vote.weight) == ("own", 1)
    assert [vote.odds[label] for label in LABELS] == pytest.approx(expected, abs=1e-3)


@pytest.mark.integration
def test_it_can_decide_labels_that_nothing_else_knows():
    assert says({"C2": 0.9}, labels="C1,C2,C3").labels == ("C2",)
    assert says({"furious": 0.9}, labels=None).labels[0] == "furious"


@pytest.mark.integration
@pytest.mark.parametrize(
    "given", ["sad", {}, {"sad": -1}, {"sad": np.nan}, {"sad": 90}, {"sad": "x"}, {"LABEL_0": 1}]
)
def test_a_vote_that_makes_no_sense_is_named_and_left_out(given):
    answer = says(given)
    assert (answer.votes, list(answer.failed_votes)) == ((), ["own"])


@pytest.mark.integration
def test_a_source_that_raises_costs_only_its_own_vote(server, tmp_path, caplog):
    rows, broken = tickets(tmp_path / "m.csv", 3), Own(lambda _: 1 / 0, "<b>broken")
    plain = cueboard.run(rows, tmp_path / "plain", server=server.url)
    with caplog.at_level(logging.WARNING, "cueboard"):
        run = cueboard.run(rows, tmp_path / "run", server=server.url, sources=[broken])
    assert [(one.labels, one.votes) for one in run] == [(one.labels, one.votes) for one in plain]
    assert caplog.text.count("<b>broken lost a vote") == 1
    assert "<b>broken has no vote on 3 segments" in caplog.text
    told = "has no vote, as it raised ZeroDivisionError: division by zero"
    assert f"<b>broken {told}" in cueboard.card(run.predictions[0], 200)
    cueboard.write_report(run, tmp_path / "site")
    pages = "".join(page.read_text("utf-8") for page in (tmp_path / "site").rglob("*.html"))
    assert (pages.count(told), "<b>broken" in pages) == (3, False)
    broken.vote = lambda _: {"sad": 1}
    mended = cueboard.run(rows, run.folder, server=server.url, sources=[broken])
    assert (run.summary.failed_votes, mended.summary.failed_votes) == ({broken.name: 3}, {})
    assert {one.votes[-1].source for one in mended} == {broken.name}


@pytest.mark.integration
def test_a_source_cannot_hang_the_run():
    with cueboard.Recognizer(**ALONE) as inner:

        async def awaiting(segment):
            return {inner.predict(text=segment.transcript).labels[0]: 1}

        sources = [Own(lambda _: next(iter([])), "empty"), Own(awaiting, "async")]
        sources.append(Own(lambda segment: inner.predict(text=segment.transcript), "nested"))
        with cueboard.Recognizer(sources=sources, **ALONE) as outer:
            answer = outer.predict(text="Hello.")
    assert ([vote.source for vote in answer.votes], set(answer.failed_votes)) == (
        ["async"],
        {"empty", "nested"},
    )


@pytest.mark.integration
@pytest.mark.parametrize("method", ["quick", "full"])
def test_a_source_that_decides_is_the_reason_given(method, server, tmp_path):
    sources = [Own(lambda segment: segment.sound.size and {"sad": 1}, name) for name in ("a", "b")]
    sources.append(
        Own(lambda segment: segment.transcript and {"angry": 0.4, "sad": 0.3, "happy": 0.3}, "c")
    )
    options = {"method": method, "labels": LABELS, "server": server.url, "sources": sources}
    (answer,) = run = cueboard.run(EXAMPLE, tmp_path / "run", **options)
    assert answer.description.startswith("The speaker seems sad, because the source a reads it as")
    own = {claim.id: claim.about for claim in answer.board if claim.agent in "abc"}
    assert own == {"S1": "sound", "S2": "sound", "S3": "words"}
    assert answer.sentences[0].cites == ("S1", "S2")
    assert not cueboard.verify(run).clusters


@pytest.mark.integration
def test_it_sees_what_the_run_reads_and_can_spoil_nothing():
    seen = []

    def vandal(segment):
        seen.append(
            (segment.sound.size, len(segment.frames), len(segment.faces), segment.transcript)
        )
        for array in (segment.sound, *segment.frames, *segment.faces):
            array[...] = 0

    def read(**options):
        with cueboard.Recognizer(method="quick", **options) as recognizer:
            return recognizer.predict(EXAMPLE, text="Hello.").model_copy(update={"cost": {}})

    answer = read(sources=[Own(vandal)])
    assert answer == read()
    read(sources=[Own(vandal)], without=["sound", "words"])
    frames = len(answer.frames[:FRAME_COUNT])  # the sampled ones
    assert seen == [(round(answer.end * 16_000), frames, frames, "Hello."), (0, frames, frames, "")]


@pytest.mark.integration
def test_calibration_silences_a_misleading_source_and_replay_blames_it(tmp_path):
    rows = tickets(tmp_path / "m.csv")
    sources = [Own(lambda s: dict.fromkeys(reading_the_number(0)(s), 0.6), "right")]
    sources.append(Own(reading_the_number(1), "wrong"))
    first = cueboard.run(rows, tmp_path / "first", sources=sources, **ALONE)
    assert not first.summary.provenance.calibrated
    blamed = {
        (c.component, c.clips)
        for c in cueboard.verify(first, rows).clusters
        if c.defect == "misled"
    }
    assert blamed == {("wrong", 30)}
    assert cli("inspect", first.folder, "--component", "wrong").stdout.count("wrong, misled") == 30
    assert cueboard.calibrate(first, rows, tmp_path / "prompts").after.weights["wrong"] == 0
    again = cueboard.run(
        rows, tmp_path / "again", sources=sources, prompts=tmp_path / "prompts", **ALONE
    )
    assert (cueboard.evaluate(again, rows).accuracy, again.summary.provenance.calibrated) == (
        1,
        True,
    )


@pytest.mark.integration
def test_a_stored_run_names_its_sources_and_imports_none(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    rows, own = tickets(tmp_path / "m.csv", 3), Own(reading_the_number(1), "planted")
    run = cueboard.run(rows, tmp_path / "run", sources=[own], **ALONE)
    assert cueboard.verify(run, rows).wrong == 3
    assert "planted" not in sys.modules
    own.version = 2
    for others in ([], [own]):
        with pytest.raises(cueboard.SetupError, match=r"sources was \{'planted'"):
            cueboard.run(rows, run.folder, sources=others, **ALONE)


@pytest.mark.integration
def test_the_extending_pages_example_runs_as_printed(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/extending.md").read_text("utf-8")
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert code == (ROOT / "examples/zero_shot.py").read_text("utf-8")
    assert len(code.splitlines()) < 40
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run = runpy.run_path("examples/zero_shot.py")["run"]
    weights = {v.weight for one in run for v in one.votes if v.source == "zero-shot"}
    assert len(weights) == 1
    assert weights.pop() not in (0, 1)
    assert any(one.without == "zero-shot" for audit in run.audits() for one in audit.replays)
    pages = (tmp_path / "out/zero-shot/report/clips").rglob("*.html")
    assert sum("<td>zero-shot" in page.read_text("utf-8") for page in pages) == len(run)

"""Long recordings: speakers, subtitles, exports, and resuming from the middle."""

import csv
import logging
import shutil

import numpy as np
import pytest
from mock_server import prompt_of
from recordings import talk
from support import EXAMPLE, assert_cited, cli, stalled_at, timeless, write_manifest

import cueboard
from cueboard import Prediction
from cueboard.formats.inputs import gather_clips
from cueboard.media.speakers import group_voices
from cueboard.pipeline.methods import METHODS
from cueboard.pipeline.timeline import summarise
from cueboard.runs.forecast import forecast
from tests.harness.long_recordings import pairs

QUICK = {"method": "quick", "index": "none"}
SUBTITLES = """WEBVTT

00:01.200 --> 00:02.700
<v =Ann>We won,

00:03.200 --> 00:04.700
<v =Ann>at &lt;b&gt;last&lt;/b&gt; --&gt; yes!

00:40.200 --> 00:41.700
<v Bo>+I miss her.
"""


@pytest.fixture
def meeting(tmp_path):
    (tmp_path / "meeting.vtt").write_text(SUBTITLES)
    return talk(tmp_path / "meeting.wav", [1, 3, 40, 62], 65)


@pytest.mark.integration
def test_subtitles_give_words_and_speakers_and_other_speech_is_not_lost(meeting, server, tmp_path):
    run = cueboard.run(meeting, tmp_path / "run", server=server.url, index="none")
    result = run["meeting"]
    assert [(one.speaker, one.transcript, one.subtitles) for one in result.timeline] == [
        ("=Ann", "We won, at <b>last</b> --> yes!", "meeting.vtt"),
        ("Bo", "+I miss her.", "meeting.vtt"),
        (None, "What wonderful news!", None),
    ]
    assert [(one.name, one.labels[0]) for one in result.speakers] == [
        ("=Ann", "happy"),
        ("Bo", "sad"),
    ]
    assert [one.start for one in result.timeline] == pytest.approx([1, 40, 62], abs=0.1)
    for entry in result.timeline:
        assert_cited(entry)
    cueboard.verify(run)
    assert {one.defect for one in run.audit("meeting").findings} <= {"unsupported_claim"}

    with (run.folder / "timeline.csv").open(encoding="utf-8-sig") as table:
        rows = [(row["speaker"], row["transcript"][:3]) for row in csv.DictReader(table)]
    assert rows == [("'=Ann", "We "), ("Bo", "'+I"), ("", "Wha")]
    _, first, *_ = (run.folder / "timelines/meeting.vtt").read_text().split("\n\n")
    assert first.endswith("] We won, at &lt;b&gt;last&lt;/b&gt; --&gt; yes!")
    assert first.startswith(f"00:00:{result.timeline[0].start:06.3f} --> 00:00:04.")


@pytest.mark.integration
def test_changed_subtitles_are_read_again_and_our_own_export_is_none(meeting, tmp_path):
    def first_words():
        return cueboard.run(meeting, tmp_path / "run", **QUICK)["meeting"].timeline[0].transcript

    assert first_words().startswith("We won,")
    shutil.copy(tmp_path / "run/timelines/meeting.vtt", tmp_path / "meeting.vtt")
    assert first_words() == "What wonderful news!"


@pytest.mark.integration
def test_a_short_clip_takes_its_subtitles_too_and_bad_ones_cost_one_clip(tmp_path):
    for name, text in {"a": "1\n00:00:00,200 --> 00:00:03,000\nANN: Hello.", "b": "?"}.items():
        shutil.copy(EXAMPLE, tmp_path / f"{name}.mp4")
        (tmp_path / f"{name}.srt").write_text(text)
    good, bad = cueboard.run(tmp_path, tmp_path / "run", without=["picture"], **QUICK)
    assert (good.speaker, good.transcript) == ("ANN", "Hello.")
    assert bad.error == "b.mp4: its subtitles cannot be used: b.srt is neither SRT nor WebVTT"


@pytest.mark.integration
def test_any_name_gets_its_own_file_and_only_ours_are_removed(meeting, tmp_path):
    names, out = ["../up", "Talk", "talk", "nul"], tmp_path / "run"
    rows = [{"name": name, "path": meeting} for name in names]
    cueboard.run(write_manifest(tmp_path / "m.csv", rows), out, without=["words"], **QUICK)
    assert len({path.name.lower() for path in (out / "timelines").glob("[!.]*.vtt")}) == 4
    (out / "timelines/mine.vtt").write_text("WEBVTT")
    cueboard.run(EXAMPLE, out, without=["words"], **QUICK)
    assert [path.name for path in out.rglob("*.vtt")] == ["mine.vtt"]
    assert not (out / "timeline.csv").exists()


@pytest.mark.integration
def test_a_killed_recording_goes_on_from_the_middle(server, tmp_path):
    path, out = talk(tmp_path / "a.wav", range(1, 40, 8), 40), tmp_path / "run"
    cues = (f"0:{8 * n + 1},2 --> 0:{8 * n + 2},7\nA: Line{n}.\n\n" for n in range(5))
    (tmp_path / "a.srt").write_text("".join(cues))
    (tmp_path / "c.toml").write_text(f'concurrency = 1\nindex = "none"\nserver = "{server.url}"')
    command = ["run", path, "--out", out, "--config", tmp_path / "c.toml"]
    with stalled_at(server, "Line3", command):
        pass
    with pytest.raises(cueboard.SetupError, match="speakers was None"):
        cueboard.run(path, out, config=tmp_path / "c.toml", speakers=2)
    server.requests.clear()
    done = cli(*command)
    assert "Reading 6/6" in done.stderr
    assert [n for n in range(5) if server.prompts(f'Words: "Line{n}')] == [
        3,
        4,
    ]
    whole = cueboard.run(path, tmp_path / "whole", config=tmp_path / "c.toml")
    assert timeless(out) == timeless(whole.folder)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_voices_are_counted_and_numbered_as_they_first_speak(count):
    rng = np.random.default_rng(count)
    who = np.r_[np.arange(count), rng.integers(count, size=400 * count)]
    prints = rng.normal(size=(count, 128))[who] + rng.normal(size=(len(who), 128))
    prints /= np.linalg.norm(prints, axis=1, keepdims=True)
    for known in (None, count):
        assert group_voices(prints, np.arange(len(who)), known) == who.tolist()
    assert group_voices(prints[:1], np.arange(0), 3) == [0]


def test_two_actors_are_told_apart(figures, tmp_path):
    assert pairs(figures, None, tmp_path, count=1)[0] >= 0.9


def test_a_long_job_is_announced_and_a_short_one_is_not(tmp_path, caplog):
    clips = {"a": gather_clips([talk(tmp_path / "a.wav", [], 1800)], None)[0]}
    with caplog.at_level(logging.INFO, "cueboard"):
        forecast(clips, METHODS["full"], {"a": 0.01})
        assert not caplog.messages
        forecast(clips, METHODS["full"], {})
    assert "min. `--method quick` takes about" in caplog.text


@pytest.mark.integration
@pytest.mark.parametrize("status", [400, 503])
def test_a_failed_segment_is_named_and_tried_again_alone(meeting, server, tmp_path, status):
    server.script = lambda body: (status, "no") if 'Words: "+I miss' in prompt_of(body) else None
    (config := tmp_path / "c.toml").write_text(
        f'retries = 0\nindex = "none"\nserver = "{server.url}"'
    )
    done = cli("run", meeting, "--out", out := tmp_path / "run", "--config", config)
    run = cueboard.open_run(out)
    (result,) = run.predictions
    (failed,) = result.failures
    named = f"1 of 3 segments, at {failed.start:.1f} to {failed.end:.1f} s"
    assert (done.returncode, result.labels, run.summary.failed_segments) == (1, ("happy",), 1)
    for told in (
        done.stderr,
        result.description,
        result.error,
        (out / "predictions.csv").read_text(),
    ):
        assert named in told

    server.script = lambda body: None
    server.requests.clear()
    (result,) = cueboard.run(meeting, out, config=config)
    assert (result.error, [one.status for one in result.timeline]) == (None, ["ok"] * 3)
    assert server.prompts('Words: "+I miss')
    assert not server.prompts('Words: "We won')


def summary_of(*parts):
    """Of segments of 4 s, each given as its label, confidence and speaker."""
    told = {"name": "a", "description": "", "transcript": ""}
    timeline = [
        Prediction(
            labels=(label,), confidence=sure, speaker=who, start=4 * n, end=4 * n + 4, **told
        )
        for n, (label, sure, who) in enumerate(parts)
    ]
    return summarise(timeline, 4 * len(parts), None, str)


def test_confidence_is_the_chance_that_the_first_label_is_right():
    agreed = [summary_of(*[("sad", 0.7, None)] * count).confidence for count in (1, 2, 10, 2000)]
    assert agreed == sorted(set(agreed))
    assert (agreed[0], agreed[-1] < 0.96) == (0.7, True)
    clear, close = (
        summary_of(*[("sad", 0.9, "Ann")] * 20, *[("angry", 0.9, "Ann")] * others)
        for others in (8, 19)
    )
    assert close.confidence < 0.8 < 0.9 <= clear.confidence == clear.speakers[0].confidence


def test_a_speaker_is_one_however_the_name_is_written():
    whole = summary_of(("sad", 0.7, "Ann"), ("sad", 0.7, "ANN"))
    assert (whole.speaker, [one.utterances for one in whole.speakers]) == ("Ann", [2])

"""Rows with `start` and `end`, and a run's timeline as a manifest and as gold."""

import csv
import shutil

import numpy as np
import pytest
from mock_server import MockServer
from PIL import Image
from support import EXAMPLE, assert_cited, cli, voices, write_manifest

import cueboard
from cueboard.core.settings import AllSettings
from cueboard.dialogue.track.transcript import read_dialogues
from cueboard.formats.inputs import gather_clips, gather_rows
from cueboard.formats.manifest import read_manifest
from cueboard.index.store import read_index
from cueboard.media import decoded
from cueboard.pipeline.methods import METHODS
from cueboard.repair.splits import checked_and_shuffled
from cueboard.repair.store import writing_repair
from cueboard.runs.cells import written_row
from cueboard.runs.forecast import forecast

QUICK = {"method": "quick", "index": "none"}
STARTS = (1, 12, 24, 40)
LINES = ("=We won!", "I miss her.", "How dare you!", "We won again!")
RELEASED_COLUMNS = 13


@pytest.fixture(scope="module")
def meeting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meeting")
    cues = (
        f"00:{start:02}.200 --> 00:{start + 1:02}.700\n<v {speaker}>{line}\n"
        for start, speaker, line in zip(STARTS, ("Ann", "-Bo", "ANN", "-Bo"), LINES, strict=True)
    )
    (folder / "meeting.vtt").write_text("\n".join(["WEBVTT\n", *cues]))
    return voices(folder / "meeting.wav", STARTS, 45)


@pytest.fixture(scope="module")
def finished(meeting, tmp_path_factory):
    with MockServer() as server:
        out = tmp_path_factory.mktemp("whole") / "run"
        return cueboard.run(meeting, out, server=server.url, index="none")


@pytest.fixture
def whole(meeting, tmp_path):
    return cueboard.run(meeting, tmp_path / "whole", **QUICK)


@pytest.fixture
def decodings(monkeypatch):
    files, read = [], decoded.read_sound
    monkeypatch.setattr(decoded, "read_sound", lambda one: files.append(one.path.name) or read(one))
    return files


def stretches(folder, path, *rows, name="m.csv"):
    columns = ("start", "end", "labels")
    rows = [{"path": path, **dict(zip(columns, row, strict=False))} for row in rows]
    return write_manifest(folder / name, rows)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def findings(run):
    cueboard.verify(run)
    found = {one.defect for audit in run.audits() for one in audit.findings}
    return found - {"unsupported_claim"}


@pytest.mark.integration
def test_a_stretch_is_read_alone_and_cited_on_the_files_clock(meeting, tmp_path):
    rows = [(11, 15), (39, ""), (12.9, 15), (10, 44), (44, 50)]
    run = cueboard.run(stretches(tmp_path, meeting, *rows), tmp_path / "run", **QUICK)
    second, last, cut, long, outside = run
    assert (second.start, second.end, second.transcript, second.speaker) == (
        11,
        15,
        LINES[1],
        "-Bo",
    )
    assert (last.name, last.end, last.transcript) == ("meeting@39-end", 45, LINES[3])
    assert (cut.subtitles, cut.speech[0].start) == (None, 12.9)
    assert (long.start, long.end) == (10, 44)
    assert [one.transcript for one in long.timeline] == list(LINES[1:])
    assert (outside.start, outside.error) == (
        44,
        "meeting.wav at 44-50: the stretch lies outside the recording, which ends at 45 s",
    )
    for answer in (second, last, cut, *long.timeline):
        assert_cited(answer)
    assert findings(run) == {"failed"}


@pytest.mark.integration
def test_a_stretch_of_a_short_video_has_its_own_frames_and_words(tmp_path):
    run = cueboard.run(
        stretches(tmp_path, EXAMPLE, ("", 1.8), (1.8, "")), tmp_path / "run", **QUICK
    )
    first, second = run
    assert max(shot.time for shot in first.frames) < 1.8 <= min(shot.time for shot in second.frames)
    assert ["news" in one.transcript for one in run] == [True, False]
    assert findings(run) == set()


@pytest.mark.integration
def test_each_file_is_decoded_once_in_any_order(meeting, decodings, tmp_path, monkeypatch):
    monkeypatch.setattr(decoded, "_MOST_KEPT", 1)
    files = [meeting, shutil.copy(meeting, tmp_path / "other.wav")]
    rows = [
        {"path": path, "start": start, "end": start + 2, "labels": "sad", "text": "Oh."}
        for start in (12, 1)
        for path in files
    ]
    manifest = write_manifest(tmp_path / "m.csv", rows)
    run = cueboard.run(manifest, tmp_path / "run", **QUICK)
    assert [one.name for one in run][:3] == ["meeting@12-14", "other@12-14", "meeting@1-3"]
    cueboard.verify(run)
    assert cueboard.build_index(manifest, tmp_path / "index").summary.entries == 4
    assert decodings == ["meeting.wav", "other.wav"] * 3


@pytest.mark.integration
def test_an_earlier_turn_is_its_stretch(meeting, decodings, tmp_path):
    rows = [{"path": meeting, "start": at, "end": at + 2, "dialogue": 1} for at in (12, 24)]
    _, second = cueboard.run(write_manifest(tmp_path / "m.csv", rows), tmp_path / "run", **QUICK)
    assert [turn.text for turn in second.earlier] == [LINES[1]]
    assert len(decodings) == 1


@pytest.mark.integration
def test_text_keeps_its_times_a_still_refuses_them_and_track_takes_any(tmp_path):
    Image.fromarray(np.zeros((48, 48), np.uint8)).save(tmp_path / "face.png")
    rows = [row | {"start": 1, "end": 2} for row in ({"text": "We won!"}, {"path": "face.png"})]
    text, still = cueboard.run(write_manifest(tmp_path / "m.csv", rows), tmp_path / "run", **QUICK)
    assert (text.status, text.start, text.end) == ("ok", 1, 2)
    assert "a still picture has no times" in still.error
    chat = write_manifest(tmp_path / "chat.csv", [{"text": "Hi.", "start": "Monday, 9 am"}])
    (dialogue,) = read_dialogues(chat, None, speakers_needed=False)
    assert dialogue.turns[0][0].text == "Hi."


def test_the_forecast_counts_only_the_stretch(tmp_path, caplog):
    path = voices(tmp_path / "a.wav", [], 1800)
    for end, announced in ((20, False), (1790, True)):
        (clip,) = gather_clips([stretches(tmp_path, path, (10, end))], None)
        forecast({"a": clip}, METHODS["full"], {})
        assert bool(caplog.messages) == announced


@pytest.mark.integration
def test_a_stretch_is_one_entry_and_never_finds_itself(meeting, tmp_path):
    rows = [(0, 4, "happy"), (11.5, 16, "sad"), (23, 27, "angry")]
    manifest, index = stretches(tmp_path, meeting, *rows), tmp_path / "index"
    assert cueboard.build_index(manifest, index).summary.entries == 3
    run = cueboard.run([manifest, meeting], tmp_path / "run", method="quick", index=index)
    *own, recording = run
    names = {one.name for one in own}
    for stretch, segment in zip(own, recording.timeline, strict=False):
        for answer in (stretch, segment):
            assert answer.in_index
            assert {one.name for one in answer.precedents} == names - {stretch.name}
    assert not recording.timeline[3].in_index


def test_repair_refuses_the_same_moments_on_both_sides_but_not_the_same_file(
    meeting, tmp_path, caplog
):
    def split(*dev):
        sides = {"train": [(0, 4, "sad"), (11, 15, "sad")], "dev": dev}
        rows = {
            side: [
                {"path": meeting, "start": start, "end": end, "labels": label, "speaker": speaker}
                for start, end, label in own
            ]
            for (side, own), speaker in zip(sides.items(), ("Ann", "ANN"), strict=True)
        }
        manifests = {side: write_manifest(tmp_path / f"{side}.csv", rows[side]) for side in rows}
        read = {side: gather_rows([path], None, "gold") for side, path in manifests.items()}
        return checked_and_shuffled(read, show_progress=False)

    assert len(split((23, 27, "sad"), (14.5, 19, "sad"))["dev"]) == 2
    assert "1 speakers are in both train and dev: Ann" in caplog.text
    with pytest.raises(cueboard.SetupError, match="such as meeting@11-15 and meeting@12-17"):
        split((12, 17, "sad"))


@pytest.mark.integration
def test_an_edited_timeline_is_a_manifest_from_any_folder(finished, tmp_path, monkeypatch):
    rows = table(finished.folder / "timeline.csv")
    rows[1] |= {"labels": "bored", "transcript": "I kiss her.", "description": "A yawn."}
    rows[2] |= {"start": 39, "end": 43}
    rows[3] |= {"status": "failed", "labels": ""}
    edited = write_manifest(tmp_path / "edited.csv", rows)
    monkeypatch.chdir(tmp_path)
    run = cueboard.run("edited.csv", "run", **QUICK)
    assert [(one.speaker, one.transcript) for one in run] == [
        ("Ann", LINES[0]),
        ("-Bo", "I kiss her."),
        ("Ann", LINES[3]),
        ("-Bo", LINES[3]),
    ]
    report = cueboard.build_index(edited, "index")
    entries = {one.labels: one.description for one in read_index(tmp_path / "index").catalogue}
    assert entries == {("happy",): "", ("bored",): "A yawn.", ("angry",): ""}
    assert report.passed_over == (run.predictions[3].name,)
    assert cueboard.evaluate(run, edited).n == 3
    assert not cueboard.evaluate(run, edited).missing
    assert cueboard.verify(run, edited).verification.scores.n == 3


@pytest.mark.integration
def test_each_recordings_guessed_speakers_and_turns_are_its_own(finished, tmp_path):
    row = table(finished.folder / "timeline.csv")[0] | {"speaker": "Speaker 1"}
    both = write_manifest(tmp_path / "t.csv", [row, row | {"name": "b", "path": "b.wav"}])
    dialogues = read_dialogues(both, None, speakers_needed=True)
    assert [(one.name, one.turns[0][0].speaker) for one in dialogues] == [
        ("meeting", "Speaker 1 of meeting"),
        ("b", "Speaker 1 of b"),
    ]


@pytest.mark.integration
def test_a_timeline_is_gold_for_the_run_that_wrote_it(finished, tmp_path):
    written = finished.folder / "timeline.csv"
    scores = cueboard.evaluate(finished, written, against=written)
    assert (scores.n, scores.accuracy, scores.unknown) == (4, 1, ())
    assert scores.against["accuracy"].other == 1
    first, second, _, last = table(written)
    rows = [first | {"start": 0.4, "end": 2.2}, second | {"labels": "angry"}, last | {"end": 44}]
    released = [dict(list(row.items())[:RELEASED_COLUMNS]) for row in rows]
    for own in (rows, released):
        scores = cueboard.evaluate(finished, gold := write_manifest(tmp_path / "gold.csv", own))
        assert scores.confusion["angry"]["sad"] == 1
        assert (scores.n, scores.accuracy) == (3, pytest.approx(2 / 3))
    with pytest.raises(cueboard.SetupError, match="does not say where its recordings are"):
        cueboard.run(gold, tmp_path / "run", **QUICK)
    with pytest.raises(cueboard.SetupError, match="first give it to `run`"):
        cueboard.verify(finished, gold)
    with pytest.raises(cueboard.SetupError, match="only 3 of its clips have votes"):
        cueboard.calibrate(finished, gold, tmp_path / "prompts")


@pytest.mark.integration
def test_any_stretches_are_gold_for_a_run_of_the_whole(finished, meeting, tmp_path):
    rows = [(10, 20, "sad"), (0, 13, "happy"), ("0:20", "0:30", "angry"), (30, 35, "sad")]
    scores = cueboard.evaluate(finished, stretches(tmp_path, meeting, *rows))
    assert (scores.accuracy, scores.missing) == (0.75, ("meeting@30-35",))


@pytest.mark.integration
def test_an_edited_timeline_is_never_overwritten(whole, meeting, caplog):
    written = whole.folder / "timeline.csv"
    fresh = written.read_bytes()
    written.write_bytes(edited := fresh.replace(b"neutral", b"bored", 1))
    for inputs in ([meeting], [meeting, EXAMPLE]):
        run = cueboard.run(inputs, whole.folder, **QUICK)
        assert (written.read_bytes(), run.summary.timeline) == (edited, "timeline-2.csv")
        assert (whole.folder / "timeline-2.csv").read_bytes() == fresh
    assert "timeline.csv may hold your edits" in caplog.text
    cueboard.run(EXAMPLE, whole.folder, **QUICK)
    assert list(whole.folder.glob("*timeline*.csv*")) == [written]


@pytest.mark.integration
def test_a_timeline_outlasts_being_its_own_runs_input(whole, meeting):
    written = whole.folder / "timeline.csv"
    fresh = written.read_bytes()
    for _ in range(2):
        assert cueboard.run(written, whole.folder, **QUICK).summary.ok == 4
    assert written.read_bytes() == fresh
    assert cueboard.run(meeting, whole.folder, **QUICK).summary.timeline == "timeline.csv"


@pytest.mark.integration
def test_a_long_row_is_left_out_of_an_index_and_named(meeting, tmp_path):
    rows = [("", "", "sad"), (2, 44, "sad"), (0, 4, "happy")]
    done = cli("index", "build", stretches(tmp_path, meeting, *rows), "--out", tmp_path / "index")
    assert (
        "over 30 s: meeting@2-44, meeting. Give each labelled stretch a row with `start`"
        in done.stderr
    )
    assert [one.name for one in read_index(tmp_path / "index").catalogue] == ["meeting@0-4"]


@pytest.mark.integration
def test_a_repair_leaves_a_long_row_out_of_its_indexes_and_names_it_once(meeting, tmp_path, caplog):
    rows = gather_rows(
        [stretches(tmp_path, meeting, ("", "", "sad"), (0, 4, "happy"))], None, "gold"
    )
    with writing_repair(tmp_path / "repair") as store:
        for name in ("round-1", "round-2"):
            index = store.fit_index(name, rows, AllSettings(), alone=True, show=False)
            assert [one.name for one in index.catalogue] == ["meeting@0-4"]
    assert caplog.text.count("over 30 s: meeting.") == 1


def test_gold_for_another_file_of_the_same_name_is_missing(tmp_path):
    (tmp_path / "said.csv").write_text("path,start,end,labels\ntalk.wav,0,2,sad\n")
    (tmp_path / "gold.csv").write_text(
        "path,start,end,labels\ntalk.wav,0,2,sad\nday2/talk.wav,0,1.9,sad\n"
    )
    result = cueboard.evaluate(tmp_path / "said.csv", tmp_path / "gold.csv")
    assert (result.accuracy, result.missing) == (0.5, ("talk@0-1.9",))


def test_a_timelines_runners_up_count_only_where_a_person_wrote_them(tmp_path):
    answer = {"name": "a", "confidence": 0.4, "description": "", "transcript": "Well."}
    rows = [
        written_row(
            cueboard.Prediction(labels=("sad", "angry"), start=n, end=n + 1, **answer), EXAMPLE
        )
        for n in (0.0, 1.0)
    ]
    rows[1]["labels"] = "angry,sad"
    read = read_manifest(write_manifest(tmp_path / "timeline.csv", rows))
    assert [row.labels for row in read] == [("sad",), ("angry", "sad")]

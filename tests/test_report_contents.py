"""A report and `inspect` hold what was read, and say what was not."""

import shutil
import sqlite3
from contextlib import closing

import av
import pytest
from mock_server import MockServer
from PIL import Image
from recordings import pictures_of, talk
from support import EXAMPLE, write_manifest

import cueboard
from cueboard import Failure
from cueboard.cli import inspect
from cueboard.media.container import probe
from cueboard.repair.ledger import Ledger, write_ledger
from cueboard.report import exhibits
from cueboard.report.strip import strip
from cueboard.runs.store import writing_run
from tests.harness.faults import changed, stored_as_run

pytestmark = pytest.mark.integration

SECRET = "My password is swordfish."


def forget(folder, name):
    """As if the run had been stopped before that clip was finished."""
    with closing(sqlite3.connect(folder / "run.sqlite")) as db, db:
        for table in ("results", "audits"):
            db.execute(
                f"DELETE FROM {table} WHERE key = (SELECT key FROM inputs WHERE name = ?)", (name,)
            )


def read(folder, rows, **options):
    with MockServer() as server:
        manifest = write_manifest(folder / "m.csv", rows)
        return cueboard.run(manifest, folder / "run", server=server.url, index="none", **options)


def report_of(run, site, **options):
    cueboard.write_report(run, site, **options)
    return site


def streams_in(site):
    found = set()
    for path in (one for one in site.rglob("clips/*/*") if one.suffix != ".html"):
        with av.open(str(path)) as container:
            found |= {stream.type for stream in container.streams}
    return found


@pytest.fixture
def inspected(capsys):
    def printed(folder, name=None, defect=None):
        capsys.readouterr()
        inspect.command(folder, name, None, defect)
        return " ".join(capsys.readouterr().out.split())

    return printed


@pytest.fixture(scope="module")
def meeting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meeting")
    (folder / "a.vtt").write_text(
        "WEBVTT\n\n00:01.200 --> 00:02.700\n<v Ann>We won.\n\n"
        "00:32.200 --> 00:33.700\n<v Bo>I miss her."
    )
    rows = [{"name": "talk", "path": talk(folder / "a.wav", [1, 32], 36), "labels": "happy"}]
    return read(folder, [*rows, {"name": "note", "text": "We won.", "labels": "happy"}])


@pytest.mark.parametrize(
    ("without", "streams"),
    [("picture", {"audio"}), ("sound", {"video"}), ("words", {"audio", "video"})],
)
def test_what_the_run_left_out_is_not_in_the_report(tmp_path, without, streams):
    Image.fromarray(pictures_of(EXAMPLE)[0]).save(tmp_path / "still.png")
    rows = [{"path": path, "text": SECRET} for path in (EXAMPLE, tmp_path / "still.png")]
    site = report_of(read(tmp_path, rows, without=[without]), tmp_path / "site")
    assert streams_in(site) == streams
    assert ('class="plot"' in (site / "clips/0/1.html").read_text()) == ("audio" in streams)
    files = (path.read_bytes() for path in site.rglob("*") if path.is_file())
    assert any(b"swordfish" in content for content in files) == (without != "words")


def test_a_file_is_decoded_once_for_all_its_stretches(tmp_path, monkeypatch):
    other = shutil.copy(EXAMPLE, tmp_path / "other.mp4")
    rows = [
        {"name": f"{start} {number}", "path": path, "start": start, "end": end, "text": "We won."}
        for start, end in ((0, 1.8), (1.9, 3.1))
        for number, path in enumerate((EXAMPLE, other))
    ]
    run, decoded, read_sound = read(tmp_path, rows), [], exhibits.read_sound
    monkeypatch.setattr(exhibits, "read_sound", lambda one: decoded.append(one) or read_sound(one))
    site = report_of(run, tmp_path / "site")
    assert len(decoded) == 2
    for suffix in ("mp4", "mp3"):
        lengths = [probe(site / f"clips/0/{n}.{suffix}").duration for n in range(1, 5)]
        assert lengths == pytest.approx([1.8, 1.8, 1.2, 1.2], abs=0.12)


def test_nothing_of_an_earlier_report_is_left(meeting, tmp_path):
    site = report_of(meeting, tmp_path / "site")
    assert streams_in(site) == {"audio"}
    (site / "notes.txt").write_text("mine")
    terms = {"terms": "", "method": "full", "routing": "targeted", "gate": "paired"}
    write_ledger(tmp_path / "repair", Ledger(**terms, cluster_size=5, dev_clips=60, dev_start=0.4))
    report_of(tmp_path / "repair", site)
    assert (list(site.glob("clips*")), (site / "notes.txt").exists()) == ([], True)


@pytest.mark.parametrize("status", ["ok", "failed"])
def test_a_failed_segment_is_named(meeting, inspected, tmp_path, status):
    whole = meeting["talk"]
    failed = Failure(name="0", start=34, end=35.5, error="a.wav: no usable answer")
    timeline = (*whole.timeline * 20, failed)  # past where a card cuts its timeline short
    stored_as_run(meeting.folder, tmp_path / "run", [changed(whole, timeline=timeline)])
    if status == "failed":  # as the release stored it
        with writing_run(tmp_path / "run") as store:
            store.save("0", Failure(name="0", error="in 1 of 41 segments", timeline=timeline))
    for printed in (inspected(tmp_path / "run"), inspected(tmp_path / "run", "0")):
        assert "(1 of 41) 0:34.0-0:35.5 failed: a.wav: no usable answer" in printed
    site = report_of(tmp_path / "run", tmp_path / "site")
    page = (site / "clips/0/1.html").read_text()
    assert "0:34.0–0:35.5</a> failed: a.wav: no usable answer" in page
    assert ('id="at34.0"' in page, streams_in(site)) == (True, {"audio"})
    assert ("1 partly failed" in (site / "index.html").read_text()) == (status == "ok")


def test_an_unread_clip_is_not_called_failed(meeting, inspected, tmp_path):
    folder = shutil.copytree(meeting.folder, tmp_path / "run")
    forget(folder, "talk")
    assert inspected(folder).startswith("1 ok, 0 failed, 1 not read yet.")
    assert inspected(folder, "talk").startswith("talk is not read yet.")
    with MockServer() as server:
        gold = meeting.folder.parent / "m.csv"
        blame = cueboard.verify(folder, gold, entailment="backbone", server=server.url)
    assert (list(blame.errors), cueboard.open_run(folder).summary.failed) == (["failed"], 1)
    assert inspected(folder).count("failed") == 1
    assert inspected(folder, defect="not_read").startswith("talk: ")
    site = report_of(folder, tmp_path / "site")
    for name in ("index.html", "clips.js", "clips/0/1.html"):
        text = (site / name).read_text().lower()
        assert ("not read yet" in text, "failed" in text) == (True, False)


def test_a_strip_spans_its_stretch_with_one_lane_for_each_person(meeting):
    one = meeting["talk"].answers[0]
    parts = [
        changed(one, speaker="Ann", start=100, end=110),
        changed(one, speaker="ANN", start=130, end=140),
    ]
    drawn = strip(changed(one, start=100, end=140, timeline=tuple(parts)))
    placed = {name: [(bar.left, bar.width) for bar in bars] for name, bars in drawn.lanes.items()}
    assert (placed, drawn.ticks[::2]) == ({"Ann": [(0, 25), (75, 25)]}, [100, 120, 140])

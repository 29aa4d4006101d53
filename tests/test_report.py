"""The report, opened from disk in headless Chromium."""

import os
import re
import shutil

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import MockServer
from playwright.sync_api import expect
from recordings import talk
from scipy.signal import correlate
from support import EXAMPLE, cli, write_manifest, write_video
from test_report_contents import forget
from test_track import INSULT, appraiser, transcript

import cueboard
from cueboard import Claim, QuoteCitation
from cueboard.media.container import probe
from cueboard.media.frames import sample_frames
from cueboard.media.playable import write_video as copy_for_browsers
from cueboard.media.sound import RATE, read_sound
from cueboard.repair.gate import Ruling
from cueboard.repair.ledger import Candidate, Example, Failures, Ledger, Round, write_ledger
from cueboard.report.marks import marked
from tests.harness.browser import chromium
from tests.harness.faults import changed, stored_as_run

MARKUP = '</script><img src="http://example.invalid/x" onerror="alert(1)">{{7*7}}'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    odd = write_video(folder / "<b>odd & old.mkv", EXAMPLE, EXAMPLE)
    rows = [
        {"name": "video", "path": EXAMPLE, "text": "We won today!", "labels": "sad"},
        {"path": odd, "text": "We won.", "labels": "happy"},
        {"name": f"../{MARKUP}", "text": MARKUP, "labels": "<i>cross</i>"},
        {"name": "broken", "path": "<u>gone.wav", "labels": "sad"},
    ]
    gold = write_manifest(folder / "m.csv", rows)
    with MockServer() as server:
        run = cueboard.run(gold, folder / "run", server=server.url)
    cueboard.verify(run, gold)
    return run


@pytest.fixture(scope="module")
def site(run, tmp_path_factory):
    """Moved after it is written, as when it is sent to someone."""
    written, sent = tmp_path_factory.mktemp("written"), tmp_path_factory.mktemp("sent") / "a #b"
    assert cli("report", run.folder, "--out", written).returncode == 0
    return written.rename(sent)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `chromium` on the PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, site):
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.goto((site / "index.html").as_uri())
    yield page
    page.close()
    assert faults == []


def player_time(page):
    for _ in range(100):
        if page.evaluate("player.readyState >= 2 && !player.seeking"):
            return page.evaluate("player.currentTime")
        page.wait_for_timeout(50)
    raise AssertionError("the player never became ready")


@pytest.mark.integration
def test_filter_open_a_clip_and_follow_its_citations(page, run):
    for heading in ("Scores", "Confusion", "Calibration", "Blame", "Cost"):
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    page.get_by_role("link", name="Clips", exact=True).click()
    rows = page.locator("#rows tr")
    expect(rows).to_have_count(4)
    page.get_by_label("Outcome").select_option("wrong")
    page.get_by_label("Search").fill("WON today")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()

    for part in (".frame rect", ".plot .span", "mark", ".findings li"):
        expect(page.locator(part).first).to_be_visible()
    assert len(page.locator(".plot .pitch").get_attribute("d")) > 200
    evidence = run["video"].evidence
    for key, time in (("V1", evidence["V1"].citation.time), ("A2", evidence["A2"].citation.start)):
        page.locator(f".board [data-cite={key}]").click()
        assert player_time(page) == pytest.approx(time, abs=0.01)
        expect(page.locator(".lit")).to_have_count(2)
    assert page.evaluate("player.videoWidth") == 480
    assert page.locator(".frame img").first.evaluate("image => image.naturalWidth") == 480
    page.go_back()
    expect(rows).to_have_count(1)


@pytest.mark.integration
def test_a_quotation_plays_from_its_first_word(browser, server, tmp_path):
    said = "What wonderful news! I'm so happy today!"
    first = {"name": "a", "path": EXAMPLE, "dialogue": "d", "start": 0, "end": 1.8}
    rows = [first, first | {"name": "b", "start": 0.1, "end": 3.6, "text": said}]
    rows.append(first | {"name": "c", "start": 1.8, "end": 3.6})
    run = cueboard.run(write_manifest(tmp_path / "m.csv", rows), tmp_path / "r", server=server.url)
    cueboard.write_report(run, tmp_path / "site")
    page, cited = browser.new_page(), run["b"].evidence["L2"].citation
    page.goto(next((tmp_path / "site").rglob("2.html")).as_uri())
    for control in (".board [data-cite=L2]", "mark[data-shows~=L2]"):
        page.evaluate("player.currentTime = 0")
        page.locator(control).click()
        assert player_time(page) + 0.1 == pytest.approx(1.97, abs=0.15)
    page.get_by_role("button", name="Play L2").click()
    expect(page.locator("#player")).to_have_js_property("paused", False)
    expect(page.locator("#player")).to_have_js_property("paused", True)
    assert player_time(page) + 0.1 == pytest.approx(cited.end, abs=0.15)
    # The row before has a time, but it is not in this page's player.
    page.goto(next((tmp_path / "site").rglob("3.html")).as_uri())
    assert run["c"].evidence["L2"].citation.start == pytest.approx(0.25, abs=0.15)
    expect(page.locator(".board li[data-shows=L2] [data-time]")).to_have_count(0)
    page.close()


@pytest.mark.integration
def test_the_overview_links_to_the_clips_that_it_counts(page):
    links = page.locator(".confusion td a")
    counts = [(link.get_attribute("href"), int(link.inner_text())) for link in links.all()]
    assert counts
    for address, count in counts:
        page.goto(page.url.rpartition("/")[0] + "/" + address)
        expect(page.locator("#rows tr")).to_have_count(count)


@pytest.mark.integration
def test_it_works_by_keyboard_alone(page, run):
    def press_on(text):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent").strip().startswith(text):
                return page.keyboard.press("Enter")
        raise AssertionError(f"{text} cannot be reached")

    for link, address in (("Clips", "**/clips.html*"), ("video", "**/1.html")):
        press_on(link)
        page.wait_for_url(address)
    press_on("V1 frame")
    assert player_time(page) == pytest.approx(run["video"].evidence["V1"].citation.time, abs=0.01)


@pytest.mark.integration
def test_a_format_that_browsers_cannot_play_shows_frames_and_plays_sound(page, site):
    page.goto((site / "clips/0/2.html").as_uri())
    expect(page.locator(".frame img")).to_have_count(8)
    page.get_by_role("button", name="Play A1").click()
    started = player_time(page)
    page.wait_for_timeout(500)
    assert page.evaluate("player.tagName") == "AUDIO"
    assert player_time(page) > started


@pytest.mark.integration
def test_markup_stays_text_and_every_page_fits_a_narrow_screen(page, site):
    page.set_viewport_size({"width": 360, "height": 640})
    pages = sorted(site.rglob("*.html"))
    assert len(pages) == 6
    shown = ""
    for path in pages:
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        expect(page.locator("b, i, u, [onerror]")).to_have_count(0)
        shown += page.locator("body").inner_text()
    assert all(text in shown for text in (MARKUP, "<b>odd & old", "<i>cross</i>", "<u>gone"))


@pytest.mark.integration
def test_a_long_list_is_shown_a_page_at_a_time(page, run, tmp_path):
    answer = run["video"]
    stored_as_run(
        run.folder, tmp_path / "run", [changed(answer, confidence=n / 250) for n in range(250)]
    )
    report = cueboard.write_report(tmp_path / "run", tmp_path / "site", media=False)
    assert {path.suffix for path in (tmp_path / "site/clips/0").iterdir()} == {".html"}
    page.goto(report.index.with_name("clips.html").as_uri())
    page.get_by_label("Order").select_option("sure")
    for _ in range(3):
        page.get_by_role("button", name="Next").press("Enter")
    expect(page.get_by_role("status")).to_have_text("201 to 250 of 250")
    expect(page.locator("#rows a").last).to_have_text("0")


@pytest.mark.integration
def test_a_timeline_has_a_lane_for_each_speaker_and_moves_the_player(page, server, tmp_path):
    (tmp_path / "a.vtt").write_text(
        "WEBVTT\n\n00:01.200 --> 00:02.700\n<v &lt;b&gt;Ann>We won.\n\n"
        "01:02.200 --> 01:03.700\n<v Bo>I miss her."
    )
    path = talk(tmp_path / "a.wav", [1, 62], 70)
    run = cueboard.run(path, tmp_path / "run", server=server.url, index="none")
    page.goto(
        (cueboard.write_report(run, tmp_path / "site").index.parent / "clips/0/1.html").as_uri()
    )
    expect(page.locator(".strip bdi")).to_have_text(["<b>Ann", "Bo"])
    expect(page.locator(".speakers strong")).to_contain_text(["happy", "sad"])
    page.locator(".strip .is-sad").click()
    assert page.evaluate("document.getElementById('player').currentTime") == pytest.approx(
        62, abs=0.2
    )


@pytest.mark.integration
def test_a_stretchs_player_holds_only_it_and_seeks_on_the_recordings_clock(page, server, tmp_path):
    rows = [{"name": "late", "path": EXAMPLE, "start": 1.9, "end": 3.9, "text": "We won."}]
    gold = write_manifest(tmp_path / "m.csv", rows)
    run = cueboard.run(gold, tmp_path / "run", server=server.url, index="none")
    page.goto(
        (cueboard.write_report(run, tmp_path / "site").index.parent / "clips/0/1.html").as_uri()
    )
    evidence = run["late"].evidence
    for key, time in (("V2", evidence["V2"].citation.time), ("A1", evidence["A1"].citation.start)):
        page.locator(f".board [data-cite={key}]").click()
        assert player_time(page) == pytest.approx(time - 1.9, abs=0.01)
    assert page.evaluate("[player.videoWidth, player.duration]") == pytest.approx([480, 2], abs=0.1)
    page.locator(".plot").click()
    assert player_time(page) == pytest.approx(1, abs=0.02)
    expect(page.locator(".plot .now")).to_have_attribute("x1", re.compile(r"^(49|50)"))
    page.get_by_role("button", name="Play A1").click()
    expect(page.locator("#player")).to_have_js_property("paused", True)
    assert player_time(page) == pytest.approx(evidence["A1"].citation.end - 1.9, abs=0.3)


@pytest.mark.integration
def test_unread_clips_are_counted_and_listed_apart_from_failed_ones(page, run, tmp_path):
    shutil.copytree(run.folder, tmp_path / "run")
    forget(tmp_path / "run", "video")
    page.goto(
        cueboard.write_report(tmp_path / "run", tmp_path / "site", media=False).index.as_uri()
    )
    expect(page.locator("main p").first).to_contain_text(re.compile("3 of 4 clips .* 1 failed"))
    page.get_by_role("link", name="1 not read yet").click()
    expect(page.locator("#rows .tag")).to_have_text(["not read yet"])
    page.get_by_role("link", name="video").click()
    expect(page.locator("main")).to_contain_text("not read yet")
    expect(page.locator("main")).not_to_contain_text(re.compile("failed", re.IGNORECASE))


@pytest.mark.integration
def test_a_repairs_page_keeps_markup_as_text(page, tmp_path):
    example = Example(name=MARKUP, detail=MARKUP)
    failures = Failures(component="lexical", defect="not_verbatim", clips=5, examples=[example])
    ruling = Ruling(verdict="gain", clips=60, before=0.4, after=0.6, z=3, smoothed_z=3)
    patch = Candidate(id=1, round=1, kind="rule", clusters=[failures], diff=MARKUP, ruling=ruling)
    done = Round(number=1, run="train-1", clips=30, wrong=9, largest_cluster=5, dev=0.6)
    terms = {
        "terms": "",
        "method": "full",
        "routing": "targeted",
        "gate": "paired",
        "cluster_size": 5,
    }
    ledger = Ledger(**terms, dev_clips=60, dev_start=0.4, rounds=[done], candidates=[patch])
    write_ledger(tmp_path / "repair", ledger)
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(cueboard.write_report(tmp_path / "repair", tmp_path / "site").index.as_uri())
    expect(page.locator("pre")).to_have_text(MARKUP)
    start, end = (one.bounding_box() for one in page.locator(".curve circle").all())
    assert (start["x"] < end["x"], start["y"] > end["y"]) == (True, True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.integration
def test_a_report_names_no_local_path_and_replaces_only_a_report(run, site, tmp_path):
    for path in site.rglob("*.*"):
        assert path.is_dir() or str(run.folder.parent).encode() not in path.read_bytes()
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(cueboard.SetupError, match="neither empty nor an earlier report"):
        cueboard.write_report(run, tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"
    cueboard.write_report(run, tmp_path / "site")
    cueboard.write_report(run, tmp_path / "site", media=False)
    assert not list((tmp_path / "site").rglob("*.mp*"))


@pytest.mark.parametrize(
    "name", ["phone-rotated.mp4", "browser-no-duration.webm", "audio-starts-late.mkv"]
)
def test_the_playable_copy_keeps_the_clock_and_the_turn(shared, tmp_path, name):
    original = probe(shared / "awkward" / name)
    sound = read_sound(original)
    copy = probe(copy_for_browsers(original, sound, tmp_path / "copy"))
    for ours, theirs in zip(*(sample_frames(one, 0, 30) for one in (copy, original)), strict=True):
        assert ours.time + copy.origin == pytest.approx(theirs.time, abs=0.01)
        assert (ours.pixels == theirs.pixels).all()
    lag = correlate(read_sound(copy), sound).argmax() - len(sound) + 1
    assert lag / RATE + copy.origin == pytest.approx(0, abs=0.02)


def test_the_playable_copy_drops_the_files_tags(tmp_path):
    with av.open(str(EXAMPLE)) as plain, av.open(str(tmp_path / "in.mp4"), "w") as tagged:
        tagged.metadata["location"] = "+48.8577+002.2950/"
        stream = tagged.add_stream_from_template(plain.streams.video[0])
        for packet in (one for one in plain.demux(video=0) if one.size):
            packet.stream = stream
            tagged.mux(packet)
    original = probe(tmp_path / "in.mp4")
    copy = copy_for_browsers(original, read_sound(original), tmp_path / "copy")
    with av.open(str(original.path)) as before, av.open(str(copy)) as after:
        assert ("location" in before.metadata, "location" in after.metadata) == (True, False)


@given(st.text("ab .", min_size=1), st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9))))
def test_marking_keeps_the_transcript_and_marks_each_quotation(transcript, places):
    quotes = {f"L{n}": transcript[at : at + size].strip() for n, (at, size) in enumerate(places)}
    board = [
        Claim(id=key, agent="lexical", cue="", reading="", citation=QuoteCitation(quote=q), hash="")
        for key, q in quotes.items()
    ]
    pieces = marked(transcript, board)
    assert "".join(text for text, *_ in pieces) == transcript
    for key, quote in quotes.items():
        assert "".join(text for text, ids, _ in pieces if key in ids).split() == quote.split()


@pytest.mark.integration
def test_a_change_in_the_plot_leads_to_its_trigger(browser, server, tmp_path):
    server.script = appraiser
    rows = transcript(tmp_path, (MARKUP, f"{INSULT} {MARKUP}"), ("Bo", "Well."), ("Bo", "Right."))
    cueboard.write_report(
        cueboard.track(rows, tmp_path / "t", server=server.url), tmp_path / "site"
    )
    page, faults = browser.new_page(), []
    page.on("dialog", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.goto((tmp_path / "site/index.html").as_uri())
    page.get_by_role("link", name="talk").click()
    page.locator("section", has_text="Bo").locator(".is-anger circle").first.click()
    expect(page.locator(":target")).to_contain_text("Bo: anger +1")
    page.locator(":target").get_by_role("link", name="turn 1").click()
    expect(page.locator(":target p").first).to_contain_text(f"{INSULT} {MARKUP}")
    assert faults == []
    assert "Bo: anger +1" in cli("inspect", tmp_path / "t", "talk").stdout

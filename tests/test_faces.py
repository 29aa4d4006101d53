"""A face's actions: when they count, how they are worded, and what refutes them."""

import os

import numpy as np
import pytest
from huggingface_hub import constants
from mock_hub import MockHub
from mock_server import prompt_of
from PIL import Image
from recordings import encode, pictures_of
from support import assert_cited, example_sound, write_manifest

import cueboard
from cueboard import SetupError
from cueboard.core.hardware import find_hardware
from cueboard.media.container import probe
from cueboard.media.face_actions import Moment, actions_in_still, peaks_of, readings_of
from cueboard.media.face_meters import LANDMARKER, open_meter
from cueboard.media.faces import find_faces
from cueboard.media.frames import FRAME_COUNT, Frame, sample_frames
from cueboard.media.landmark_meter import MARKS
from cueboard.media.models import MediaModels
from cueboard.sources.board import by_agent
from cueboard.sources.face_cues import in_words
from tests.harness.faults import FACE_CUES, changed, saying, stored_as_run

CUES_ALONE = {"method": "quick", "index": "none", "without": ["sound", "words"], "progress": False}
HAPPY, CALM = (f"data/video/clips/1001_DFA_{code}_XX.flv" for code in ("HAP", "NEU"))


def told(*, timed=True, **scores):
    each = zip(*scores.values(), strict=True)
    track = [Moment(n / 5, None, dict(zip(scores, own, strict=True))) for n, own in enumerate(each)]
    return [(moment.time, actions) for moment, actions in peaks_of(track, MARKS, timed=timed)]


def test_an_action_is_cited_at_its_peak_with_how_long_it_lasts():
    smile = [0, 0.5, 0.8, 0.9, 0.6, 0, 0]
    assert told(smiling=smile) == [(0.6, {"smiling": 0.8})]
    assert told(smiling=smile, timed=False) == [(0.6, {"smiling": None})]


def test_a_gape_beyond_any_syllable_is_told_however_brief():
    assert told(mouth_open=[0.1, 0.9, 0.2, 0.1]) == [(0.2, {"mouth_open": 0.2})]


def test_brows_are_judged_against_the_resting_face_but_a_lasting_frown_stays():
    assert told(brows_raised=[0.05, 0.05, 0.55, 0.5, 0.05, 0.05]) == [(0.4, {"brows_raised": 0.4})]
    assert told(brows_raised=[0.5, 0.5, 0.55, 0.6, 0.5, 0.5]) == []
    assert actions_in_still({"brows_raised": 0.55}, MARKS) == {}
    assert told(brows_lowered=[0.8] * 6) == [(0.0, {"brows_lowered": 1.2})]


@pytest.mark.parametrize(
    "scores",
    [
        {"eyes_closed": [0.1, 0.7, 0.6, 0.1, 0.1, 0.7]},
        {"mouth_open": [0.1, 0.8, 0.7, 0.2, 0.8, 0.1]},
        {"smiling": [0.1, 0.6, 0.65, 0.6, 0.1, 0.1]},
        {"head_turned": [0.4] * 6},
    ],
    ids=["blinks", "syllables", "a grimace", "a camera at the side"],
)
def test_what_only_resembles_an_action_is_not_told(scores):
    assert told(**scores) == []


def test_a_claim_states_only_what_shows_in_its_own_frame():
    found = told(smiling=[0.9, 0.8, 0.5, 0.5, 0, 0], eyes_closed=[0, 0, 0.6, 0.7, 0.6, 0])
    assert found == [(0.0, {"smiling": 0.8}), (0.6, {"eyes_closed": 0.6})]


def test_a_face_is_called_unsmiling_only_where_that_is_clear():
    def cue(smile):
        return in_words({}, readings_of({"smiling": smile}, MARKS, still=False))

    assert [cue(0.0), cue(0.3), cue(0.6)] == [
        "the person is not smiling",
        *["a face is in view"] * 2,
    ]
    both = in_words({"smiling": 1.2, "eyes_closed": None}, {})
    assert both == "the person is smiling for 1.2 s and the eyes are closed"


@pytest.fixture
def host(monkeypatch, tmp_path):
    """Of the landmarker, with an empty cache and no models folder."""
    with MockHub() as mock:
        monkeypatch.delenv("CUEBOARD_MODELS", raising=False)
        monkeypatch.setenv(LANDMARKER.mirror_variable, f"{mock.url}/{LANDMARKER.name}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr("cueboard.core.downloads._FIRST_ANSWER_SECONDS", 1)
        yield mock


def test_no_test_can_ask_the_landmarkers_own_host():
    assert os.environ[LANDMARKER.mirror_variable] == ""


def test_the_landmarker_is_downloaded_once(host, shared):
    host.files = {LANDMARKER.name: (shared / "models" / LANDMARKER.name).read_bytes()}
    assert open_meter(None).revision == open_meter(None).revision
    assert len(host.requests) == 1


@pytest.mark.integration
@pytest.mark.parametrize("fault", ["refuses", "stalls", "gives another file"])
def test_after_a_failure_only_a_run_that_has_the_landmarker_asks_again(host, fault, caplog):
    host.stalls_at = "/" if fault == "stalls" else None
    host.files = {LANDMARKER.name: b"Please log in."} if fault == "gives another file" else {}
    assert [open_meter(None), open_meter(None), open_meter("another")] == [None] * 3
    assert len(host.requests) == 1
    assert LANDMARKER.repository in caplog.text
    with pytest.raises(SetupError, match="CUEBOARD_MODELS"):
        open_meter("mediapipe-face-landmarker")
    assert len(host.requests) == 2


@pytest.mark.integration
def test_offline_the_landmarker_is_not_asked_for(host, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert open_meter(None) is None
    with pytest.raises(SetupError, match="HF_HUB_OFFLINE"):
        open_meter("mediapipe-face-landmarker")
    assert host.requests == []


def test_squeezing_dimming_or_tilting_changes_no_action_and_blur_silences_all(shared):
    models = MediaModels(find_hardware(), "auto", "")
    calm, smiling = (sample_frames(probe(shared / one), 0, 30)[-1].pixels for one in (CALM, HAPPY))

    def measured(image):
        frame = Frame(0.0, np.array(image), 1.0)
        return models.face_meter.measure(frame, find_faces(models.detector, frame)[0]).scores

    image = Image.fromarray(smiling)
    for same in (image, image.resize((360, 360)), image.point(lambda level: level // 4)):
        assert actions_in_still(measured(same), MARKS).keys() == {"smiling"}
    assert actions_in_still(measured(image.rotate(25)), MARKS).keys() == {"smiling", "head_tilted"}
    assert measured(Image.fromarray(calm).resize((360, 360)))["mouth_open"] < 0.2
    assert measured(image.resize((32, 24)).resize(image.size, Image.Resampling.BICUBIC)) == {}


@pytest.fixture(scope="module")
def late_smile(shared, tmp_path_factory):
    """Twelve calm seconds with a short smile that no sampled frame has."""
    folder = tmp_path_factory.mktemp("smile")
    calm, smile = pictures_of(shared / CALM)[18], pictures_of(shared / HAPPY)[-8]
    pictures = [calm] * 168 + [smile] * 24 + [calm] * 168
    video = encode(folder / "smile.mp4", example_sound(), pictures=pictures)
    return cueboard.run(video, folder / "run", **CUES_ALONE)


def test_a_smile_between_the_sampled_frames_is_cited_shown_and_verified(late_smile, tmp_path):
    (answer,) = late_smile
    (claim,) = answer.board
    assert (claim.cue, claim.actions) == ("the person is smiling for 0.8 s", ("smiling",))
    assert (claim.citation.frame, 5.6 <= claim.citation.time < 6.4) == (FRAME_COUNT, True)
    shot = answer.frames[FRAME_COUNT]
    assert (shot.time, shot.chosen) == (claim.citation.time, claim.citation.box)
    assert late_smile.summary.provenance.models["face_meter"].name == "mediapipe-face-landmarker"
    cueboard.write_report(late_smile, tmp_path)
    assert [one.stem[-2:] for one in tmp_path.rglob("*.jpg")] == [f"-{FRAME_COUNT}"]


def test_a_false_cue_is_found_whether_listed_or_in_free_text(late_smile, tmp_path):
    (answer,) = late_smile
    (claim,) = answer.board
    calm = changed(claim.citation, frame=0, time=answer.frames[0].time)
    cases = [
        (claim, set()),
        (saying(claim, "a broad smile, and the eyebrows are furrowed"), set()),
        (saying(claim, "the eyes are closed"), {"false_cue"}),
        (saying(claim, "a face is in view", "brows_lowered"), {"false_cue"}),
        (next(FACE_CUES["the opposite action"].plant(answer)).board[0], {"false_cue"}),
        (changed(claim, citation=calm), {"hash_mismatch"}),
    ]
    stored_as_run(late_smile.folder, tmp_path, [changed(answer, board=(one,)) for one, _ in cases])
    cueboard.verify(tmp_path)
    audits = cueboard.open_run(tmp_path).audits()
    found = [{one.defect for one in own.findings if one.component == "visual"} for own in audits]
    assert found == [defects for _, defects in cases]


def test_the_model_reads_the_peak_frame_with_its_actions(shared, server, tmp_path):
    rows = write_manifest(tmp_path / "m.csv", [{"path": shared / HAPPY, "text": "Hello."}])
    (answer,) = cueboard.run(rows, tmp_path / "run", server=server.url, face_frames=1)
    (claim,) = [one for one in by_agent(answer.board, "visual") if not one.question]
    assert claim.actions == ("smiling",)
    asked = [one for one in server.requests if "picture, the person is smiling." in prompt_of(one)]
    assert len(asked) >= 2  # one is the bias reference
    assert_cited(answer)

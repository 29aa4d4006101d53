"""Faces that are hard to find, what only resembles one, and measuring without the landmarker."""

import numpy as np
import pytest
from PIL import Image
from recordings import pictures_of
from sklearn.datasets import load_sample_images
from support import EXAMPLE

import cueboard
from cueboard import Claim, FrameCitation
from cueboard.core.clip import Clip
from cueboard.core.cost import Meter
from cueboard.core.downloads import DownloadError
from cueboard.core.hardware import find_hardware
from cueboard.formats.manifest import read_manifest
from cueboard.media.face_actions import actions_in_still, readings_of
from cueboard.media.faces import find_faces, find_still_faces
from cueboard.media.frames import Frame
from cueboard.media.fresh import FreshSignals
from cueboard.media.models import MediaModels
from cueboard.media.probe_meter import MARKS
from cueboard.media.signals import SignalReader
from cueboard.media.still import read_still
from cueboard.sources.visual import VISUAL
from cueboard.sources.witness import Witness
from tests.harness.shared_models import without_shared_models

CUES_ALONE = {"method": "quick", "index": "none", "without": ["sound", "words"], "progress": False}


@pytest.fixture(scope="module", params=["cascades", "yunet"])
def models(request, shared):
    return MediaModels(find_hardware(), request.param, "")


@pytest.fixture(scope="module")
def probes(shared):
    return MediaModels(find_hardware(), "cascades", "")


def frame_of(picture):
    return Frame(0.0, np.array(picture), 1.0)


def in_still(models, frame):
    return find_still_faces(models.detector, frame, models.face_probes.is_face)


def actor(shared, emotion):
    return Image.fromarray(pictures_of(shared / f"data/video/clips/1001_DFA_{emotion}_XX.flv")[-8])


@pytest.mark.parametrize(
    ("name", "nose"),
    [("tilted.jpg", (195, 150)), ("dark.jpg", (220, 130)), ("small-in-12mp.jpg", (2240, 1530))],
)
def test_a_tilted_dark_or_small_face_is_found(shared, models, name, nose):
    ((x, y, width, height),) = in_still(models, read_still(shared / "cases" / name))
    assert (x + width / 2, y + height / 2) == pytest.approx(nose, abs=35)


def test_a_video_frame_that_is_dark_and_tilted_still_has_its_face(shared, models):
    picture = actor(shared, "NEU").rotate(-30).point(lambda level: level // 8)
    assert len(find_faces(models.detector, frame_of(picture))) == 1


def test_enlarged_crops_are_faces_and_scenery_is_not(shared, models):
    rows = read_manifest(shared / "data/fer2013/dev.csv")[::70]
    crops = (Image.open(row.clip.path).convert("RGB").resize((224, 224)) for row in rows)
    assert sum(bool(in_still(models, frame_of(crop))) for crop in crops) >= 18
    for scenery in load_sample_images().images:
        for left in (0, 200, 400):
            assert in_still(models, frame_of(scenery[100:324, left : left + 224])) == []


def test_a_light_switch_and_a_collar_are_no_faces(shared, models):
    """The cascades match them more strongly than many a face."""
    for picture in pictures_of(shared / "data/video/clips/dev_dia29_utt7.mp4")[29:48:3]:
        for _, y, _, height in find_faces(models.detector, frame_of(picture)):
            assert y + height / 2 < 0.45 * len(picture)


@pytest.mark.parametrize("degrees", [0, 45, -45])
def test_the_probes_tell_a_smile_at_any_tilt(shared, probes, degrees):
    def scores(emotion):
        frame = frame_of(actor(shared, emotion).rotate(degrees))
        return probes.face_probes.measure(frame, in_still(probes, frame)[0]).scores

    assert "smiling" in actions_in_still(scores("HAP"), MARKS)
    assert actions_in_still(scores("NEU"), MARKS) == {}


def test_the_probes_refute_closed_eyes_only_of_open_ones(shared, probes):
    def refuted(path):
        frame = read_still(path)
        found = [probes.face_probes.measure(frame, box) for box in in_still(probes, frame)[:1]]
        scores = found[0].scores if any(found) else {}
        return readings_of(scores, MARKS, still=True).get("eyes_closed") == "absent"

    closed, smiles = (sorted((shared / "data/faces" / n).iterdir()) for n in ("closed", "smiles"))
    assert not any(map(refuted, closed[::10]))
    assert sum(map(refuted, smiles[::80])) >= 4


@pytest.mark.integration
def test_the_example_is_truly_told_without_the_landmarker(tmp_path):
    with without_shared_models():
        run = cueboard.run(EXAMPLE, tmp_path, **CUES_ALONE)
    used = run.summary.provenance.models
    assert (used["faces"].name, used["face_meter"].name) == ("cascades", "dinov2-probes")
    (answer,) = run
    assert answer.board
    for claim in answer.board:
        assert {*claim.actions} <= {"smiling", "mouth_open"}
        assert "not smiling" not in claim.cue


def test_with_no_encoder_a_sure_face_is_found_and_nothing_is_measured(monkeypatch, caplog):
    def fetch(name):
        raise DownloadError(name)

    monkeypatch.setattr("cueboard.media.probe_meter.fetch", fetch)
    models, frame = MediaModels(find_hardware(), "cascades", ""), frame_of(pictures_of(EXAMPLE)[0])
    (box,) = find_faces(models.detector, frame)
    assert models.face_probes.measure(frame, box).scores == {}
    assert not models.face_probes.is_face(frame, box)
    assert caplog.text.count("could not be downloaded") == 1


@pytest.mark.parametrize(
    ("name", "frame", "box", "defects"),
    [
        ("dev_dia29_utt4", 4, (882, 146, 96, 96), []),  # a blurred profile
        ("dev_dia29_utt7", 1, (422, 290, 156, 156), ["no_face"]),  # a collar
    ],
)
def test_a_box_that_the_cascades_once_gave_is_faulted_only_if_it_is_no_face(
    shared, name, frame, box, defects
):
    reader = SignalReader(MediaModels(find_hardware(), "cascades", ""), ("sound", "words"))
    clip = Clip(name, shared / f"data/video/clips/{name}.mp4")
    media = FreshSignals(reader, reader.open_unplanned(clip, Meter()), (None, None), None)
    cited = FrameCitation(frame=frame, time=media.frames[frame].time, box=box)
    claim = Claim(agent="visual", cue="", reading="", citation=cited, hash=None)
    assert [one.defect for one in VISUAL.check(claim, Witness("", (), media))] == defects

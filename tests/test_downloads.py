"""Where models come from, and that the hub is asked only for what is missing."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from huggingface_hub import constants
from mock_hub import COMMIT, MockHub
from support import EXAMPLE, write_manifest

import cueboard
from cueboard import SetupError
from cueboard.core.hub import fetch
from cueboard.media.container import probe
from cueboard.media.detectors import YUNET, open_detector
from cueboard.media.faces import find_faces
from cueboard.media.frames import sample_frames

QUICK = {"method": "quick", "index": "none", "without": ["words"], "progress": False}
MODEL = {"config.json": b"{}", "model.safetensors": b"weights", "tokenizer.json": b"[]"}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """With an empty cache, and no models folder."""
    with MockHub() as mock:
        monkeypatch.delenv("CUEBOARD_MODELS", raising=False)
        monkeypatch.setattr(constants, "ENDPOINT", mock.url)
        template = mock.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr("cueboard.core.downloads._FIRST_ANSWER_SECONDS", 1)
        yield mock


@pytest.fixture
def yunet(shared):
    return shared / "models" / YUNET.name


def test_a_model_is_downloaded_once(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)  # too long for `select`
    hub.files = MODEL
    assert (fetch("some/model").folder / "tokenizer.json").read_bytes() == b"[]"
    hub.requests.clear()
    assert fetch("some/model").revision == fetch("some/model", COMMIT).revision == COMMIT
    assert hub.requests == []


@pytest.mark.integration
@pytest.mark.parametrize("place", ["/", "/tree/", "/revision/", "tokenizer.json"])
def test_a_stalled_hub_is_announced_and_given_up_in_seconds(hub, place, monkeypatch, caplog):
    hub.files, hub.stalls_at = MODEL, place
    # However long the user lets it take over a model, a hub that says nothing is given up.
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 3600 if place == "/" else 1)
    began = time.monotonic()
    with pytest.raises(SetupError, match="cannot get the model some/model"):
        fetch("some/model")
    assert time.monotonic() - began < 15
    assert "some/model is not on this machine" in caplog.text
    hub.stalls_at = None
    assert {file.name for file in fetch("some/model").folder.iterdir()} == set(MODEL)


def test_some_shards_left_by_another_tool_are_not_a_cached_model(hub, tmp_path):
    hub.files = {f"model-0000{n}-of-00002.safetensors": bytes([n]) for n in (1, 2)}
    second = fetch("some/model").folder / "model-00002-of-00002.safetensors"
    second.unlink()
    shutil.rmtree(tmp_path / "cache/models--some--model/trees")
    fetch("some/model")
    assert second.exists()


def test_yunet_comes_from_its_hub_once(hub, yunet):
    hub.files = {YUNET.name: yunet.read_bytes()}
    assert open_detector("auto").name == "yunet"
    hub.requests.clear()
    assert (open_detector("auto").name, hub.requests) == ("yunet", [])


@pytest.mark.parametrize("stalls_at", [None, "/"])
def test_without_yunet_the_cascades_stand_in_and_only_its_name_asks_again(
    hub, yunet, stalls_at, caplog
):
    hub.stalls_at = stalls_at
    assert open_detector("auto").name == "cascades"
    with pytest.raises(SetupError, match="CUEBOARD_MODELS"):
        open_detector("yunet")
    hub.files, hub.stalls_at, hub.requests = {YUNET.name: yunet.read_bytes()}, None, []
    caplog.clear()
    assert (open_detector("auto").name, hub.requests) == ("cascades", [])
    assert 'face_detector = "yunet"' in caplog.text
    assert [open_detector(choice).name for choice in ("yunet", "auto")] == ["yunet"] * 2


def test_the_models_setting_comes_before_the_variable(hub, yunet, tmp_path, monkeypatch):
    monkeypatch.setenv("CUEBOARD_MODELS", str(yunet.parent))
    assert open_detector("auto").revision == "1616051904836acce39e3d97"  # as stored runs have it
    monkeypatch.setenv("CUEBOARD_MODELS", str(tmp_path / "absent"))
    assert open_detector("auto", yunet.parent).name == "yunet"
    for choice in ("auto", "cascades"):
        with pytest.raises(SetupError, match=r"CUEBOARD_MODELS names .*absent"):
            open_detector(choice)
    assert hub.requests == []


def test_another_file_under_yunets_name_is_refused(hub, yunet, tmp_path):
    wrong = shutil.copy(yunet.with_name("yunet_n_640_640.onnx"), tmp_path / YUNET.name)
    hub.files = {YUNET.name: wrong.read_bytes()}
    for folder in (tmp_path, None):
        with pytest.raises(SetupError, match=rf"{tmp_path}.*{YUNET.name} is not .*SHA-256"):
            open_detector("auto", folder)


def test_the_cascades_find_the_face_that_yunet_finds(shared):
    for frame in sample_frames(probe(shared / "data/video/clips/1001_DFA_ANG_XX.flv"), 0, 30):
        ((x, y, w, h),), ((left, top, width, height),) = (
            find_faces(open_detector(choice), frame) for choice in ("cascades", "yunet")
        )
        assert left < x + w / 2 < left + width
        assert top < y + h / 2 < top + height


def test_a_run_begun_with_the_cascades_goes_on_with_them(shared, tmp_path, monkeypatch):
    def unreachable(*_, **__):
        raise cueboard.core.downloads.DownloadError

    videos = sorted((shared / "data/video/clips").glob("*.flv"))[:2]
    rows = write_manifest(tmp_path / "m.csv", [{"path": path} for path in videos])
    with monkeypatch.context() as patch:
        patch.setattr(type(YUNET), "find", unreachable)
        cueboard.run(rows, tmp_path / "run", limit=1, **QUICK)
    run = cueboard.run(rows, tmp_path / "run", **QUICK)
    assert (run.summary.ok, run.summary.provenance.models["faces"].name) == (2, "cascades")
    assert all(any(shot.chosen for shot in one.frames) for one in run)


# Every address that Python looks up or connects to is printed.
WATCHED = """
import sys
def watch(event, given):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("asked", given[1] if event == "socket.connect" else given[:2])
sys.addaudithook(watch)
import cueboard
from cueboard.core.hardware import find_hardware
from cueboard.core.hub import fetch
from cueboard.sources.registry import CHANNELS
from cueboard.index.paper_features import DescriptionEncoder
DescriptionEncoder(fetch(CHANNELS["description"].model), find_hardware()).encode("Hello")
assert cueboard.run(sys.argv[1], sys.argv[2], method="quick").summary.ok == 1
cueboard.verify(sys.argv[2])
"""


@pytest.mark.integration
def test_with_its_models_cached_nothing_is_asked_of_the_network(tmp_path):
    def watched(name, **variables):
        command = [sys.executable, "-c", WATCHED, EXAMPLE, tmp_path / name]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    if watched("first"):  # it had to download
        with MockHub() as hub:
            assert (watched("second", HF_ENDPOINT=hub.url), hub.requests) == ("", [])

"""What a folder search finds, what it passes over, and the pictures that phones save."""

import numpy as np
import pytest
from PIL import ExifTags, Image
from pillow_heif import from_pillow

from cueboard.backbone.prompt_set import PromptSet, write_prompts
from cueboard.core.errors import ClipError
from cueboard.dialogue.reply.documents import read_documents
from cueboard.formats.folders import media_in
from cueboard.media.detectors import open_detector
from cueboard.media.faces import find_still_faces
from cueboard.media.still import read_still
from cueboard.report.folder import building

PICTURES = ["phone.HEIC", "saved.jfif", "tiled.heic", "web.avif"]


def found_among(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [file.relative_to(folder).as_posix() for file in media_in(folder)]


def test_the_face_is_found_in_what_phones_and_browsers_save(shared, tmp_path):
    for name in PICTURES:
        (tmp_path / name).symlink_to(shared / "cases" / name)
    detector = open_detector(str(shared / "models/face_detection_yunet_2023mar.onnx"))
    faces = {one.name: find_still_faces(detector, read_still(one)) for one in media_in(tmp_path)}
    assert {name: len(own) for name, own in faces.items()} == dict.fromkeys(PICTURES, 1)


@pytest.mark.parametrize("suffix", ["heic", "avif"])
def test_a_picture_is_turned_upright(tmp_path, suffix):
    stored = Image.fromarray(np.repeat([[255] * 64 + [0] * 64], 64, 0).astype("u1")).convert("RGB")
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6  # a quarter turn clockwise
    saved = from_pillow(stored) if suffix == "heic" else stored
    saved.save(tmp_path / f"a.{suffix}", exif=exif.tobytes())
    pixels = read_still(tmp_path / f"a.{suffix}").pixels
    assert pixels.shape == (128, 64, 3)
    assert pixels[:60].min() > 200 > 50 > pixels[68:].max()


@pytest.mark.parametrize("name", ["phone.HEIC", "tiled.heic", "web.avif"])
def test_a_picture_that_is_cut_short_says_so(shared, tmp_path, name):
    whole = (shared / "cases" / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ClipError, match="picture is damaged or cut short"):
        read_still(tmp_path / name)


def test_what_is_passed_over_is_counted_by_kind_in_one_message(tmp_path, caplog):
    names = "a.weba a.srt b.3GA .hidden c.txt x/d.TXT x/e.heic x/f.srt README"
    assert found_among(tmp_path, names) == ["a.weba", "b.3GA"]
    (message,) = caplog.messages
    assert "passed over 5 files: 2 .txt, 1 with no suffix, 1 .heic, 1 .srt. Pictures" in message


def test_what_cueboard_wrote_is_neither_read_nor_counted(tmp_path, caplog):
    with building(tmp_path / "x/report") as draft:
        found_among(draft, "clips/1.mp4 clips/1.mp3")
    names = "a.jpg run/b.jpg run/run.sqlite run/predictions.csv run/timelines/a.vtt"
    assert found_among(tmp_path, names) == ["a.jpg", "run/b.jpg"]
    assert not caplog.text


def test_prompts_that_cueboard_wrote_are_no_documents(tmp_path):
    write_prompts(PromptSet(None).texts, tmp_path / "calibrated")
    (tmp_path / "a.txt").write_text("We open at nine.")
    assert {passage.file for passage in read_documents(tmp_path)} == {"a.txt"}

"""MER and MELD as downloaded, submissions, and still pictures."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from support import EXAMPLE, write_manifest

import cueboard
from cueboard.core.errors import ClipError
from cueboard.formats.inputs import gather_rows
from cueboard.formats.submission import write_submission
from cueboard.media.container import probe
from cueboard.media.detectors import Cascades
from cueboard.media.faces import crop_face, find_faces, find_still_faces
from cueboard.media.frames import Frame, sample_frames
from cueboard.media.still import read_still


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.fixture(params=["track2_train_ovmerd.csv", "track2_train_human.csv"])
def mer(request, tmp_path):
    touch(tmp_path, "video/a.mp4", "audio/a.wav", "audio/b.wav", "video/t.mp4", "video/u.mp4")
    tables = {
        "subtitle_chieng.csv": "name,chinese,english\na,你好,Hello\nb,再见,\n",
        request.param: "name,openset\na,\"['Glad', 'calm']\"\n",
        "track2_train_mercaptionplus.csv": 'name,openset\na,sad\nb,[]\nt,sad\ngone,"sad,hurt"\n',
        "track3_train_mercaptionplus.csv": "name,reason\nb,She waves.\n",
        "track2_test.csv": "name,openset\nt,angry\n",
        "track_all_candidates.csv": "name\nu\ngone\n",
    }
    for name, text in tables.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def test_a_mer_folder_gives_what_is_downloaded(mer):
    def seen(purpose):
        rows = gather_rows([mer], None, purpose)
        return [(row.clip.path.name, row.clip.text, row.labels, row.description) for row in rows]

    assert [row[:2] for row in seen("run")] == [
        ("a.mp4", "Hello"),
        ("b.wav", "再见"),
        ("t.mp4", None),
        ("u.mp4", None),
    ]
    assert seen("index") == [
        ("a.mp4", "Hello", ("glad", "calm"), ""),
        ("b.wav", "再见", ("neutral",), "She waves."),
    ]
    assert [row[0] for row in seen("gold")] == ["t.mp4"]
    (mer / "track2_test.csv").unlink()
    assert [row[0] for row in seen("gold")] == ["a.mp4"]
    (mer / "mine.csv").write_text("text\nHi\n")
    assert gather_rows([mer / "mine.csv"], None, "run")[0].clip.path is None


def test_a_mer_table_keeps_every_row_so_that_a_missing_file_fails(mer):
    rows = gather_rows([mer / "track_all_candidates.csv"], None, "run")
    assert [(row.clip.name, row.clip.path.exists()) for row in rows] == [
        ("u", True),
        ("gone", False),
    ]


def test_a_mer_folder_that_is_still_packed_is_refused(tmp_path):
    touch(tmp_path, "subtitle_chieng.csv", "video_7z/video_human/part.zip")
    with pytest.raises(cueboard.SetupError, match="unpack"):
        gather_rows([tmp_path], None, "run")


@pytest.mark.parametrize(
    ("table", "folders", "chosen"),
    [
        ("dev_sent_emo.csv", ["train_splits", "dev_splits_complete"], "dev_splits_complete"),
        (
            "test_sent_emo.csv",
            ["dev", "output_repeated_splits_test"],
            "output_repeated_splits_test",
        ),
        ("train_sent_emo.csv", ["train/train_splits"], "train/train_splits"),
        ("dev_sent_emo.csv", ["videos"], "videos"),
        ("dev_sent_emo.csv", ["train_splits"], None),
        ("mine.csv", ["train_splits", "dev_splits_complete"], None),
    ],
)
def test_meld_takes_only_its_own_splits_videos(tmp_path, table, folders, chosen):
    touch(tmp_path, *(f"{folder}/dia3_utt0.mp4" for folder in folders))
    cells = {"Utterance": "What?", "Emotion": "joy", "Dialogue_ID": 3, "Utterance_ID": 0}
    (row,) = gather_rows([write_manifest(tmp_path / table, [cells])], None, "run")
    assert row.clip.path == (chosen and tmp_path / chosen / "dia3_utt0.mp4")
    assert row.clip.name == ("dia3_utt0" if chosen else f"{table[:-4]}:1")


def test_a_folder_that_names_no_split_must_hold_melds_clips_and_either_name_scores(tmp_path):
    touch(tmp_path, "videos/dia0_utt0.mp4")
    turns = [
        {"Utterance": "Hi", "Emotion": "joy", "Dialogue_ID": 0, "Utterance_ID": n} for n in (0, 1)
    ]
    gold = write_manifest(tmp_path / "train_sent_emo.csv", turns)
    assert [row.clip.path for row in gather_rows([gold], None, "run")] == [None, None]
    said = [{"name": name, "labels": "joy"} for name in ("dia0_utt0", "train_sent_emo:2")]
    assert cueboard.evaluate(write_manifest(tmp_path / "p.csv", said), gold).accuracy == 1


def test_submissions_are_as_the_challenges_read_them_and_score_alike(tmp_path):
    labels = {"007": ["sad", "let down"], "b": [], "=c": ["happy"]}
    for name in ("x-openset.npz", "x.zip"):
        write_submission(tmp_path / name, labels)
    arrays = np.load(tmp_path / "x-openset.npz", allow_pickle=False)
    assert arrays["filenames"].tolist() == list(labels)
    assert arrays["fileitems"].tolist() == ["['sad', 'let down']", "[]", "['happy']"]
    answers = zipfile.Path(tmp_path / "x.zip", "answer.csv").read_text()
    assert answers == 'name,openset\n007,"sad,let down"\nb,\n\'=c,happy\n'
    gold = write_manifest(
        tmp_path / "g.csv", [{"name": n, "labels": "neutral,sad"} for n in labels]
    )
    for name in ("x-openset.npz", "x.zip"):
        result = cueboard.evaluate(tmp_path / name, gold)
        assert (result.accuracy, result.failed, result.unknown) == (
            pytest.approx(1 / 3),
            ("b",),
            (),
        )
    with pytest.raises(cueboard.SetupError, match="overwritten"):
        write_submission(tmp_path / "x.zip", labels)


def test_a_pickled_submission_is_not_loaded(tmp_path):
    np.savez(tmp_path / "x.npz", filenames=["a"], fileitems=np.array([{"sad"}], object))
    gold = write_manifest(tmp_path / "g.csv", [{"name": "a", "labels": "sad"}])
    with pytest.raises(cueboard.SetupError, match=r"x\.npz.*pickled"):
        cueboard.evaluate(tmp_path / "x.npz", gold)


def test_pictures_in_a_folder_count_only_where_there_are_no_recordings(tmp_path):
    touch(tmp_path, "faces/a.JPG", "films/b.mp4", "films/b.jpg")
    rows = gather_rows([tmp_path / "faces", tmp_path / "films"], None, "run")
    assert [row.clip.path.name for row in rows] == ["a.JPG", "b.mp4"]


@pytest.fixture(scope="module")
def portrait():
    return sample_frames(probe(EXAMPLE), 0, 4)[0]


def test_a_still_is_upright_whatever_its_name_or_depth(portrait, tmp_path):
    image, exif = Image.fromarray(portrait.pixels), Image.Exif()
    exif[0x0112] = 6
    image.rotate(90, expand=True).save(tmp_path / "turned.wav", "PNG", exif=exif)
    assert np.array_equal(read_still(tmp_path / "turned.wav").pixels, portrait.pixels)
    grey = np.asarray(image.convert("L"))
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert np.array_equal(read_still(tmp_path / "deep.png").pixels[..., 0], grey)
    assert read_still(EXAMPLE) is None


def test_a_picture_that_is_cut_short_is_refused(portrait, tmp_path):
    Image.fromarray(portrait.pixels).save(whole := io.BytesIO(), "JPEG")
    (tmp_path / "half.jpg").write_bytes(whole.getvalue()[: whole.tell() // 2])
    with pytest.raises(ClipError, match="cut short"):
        read_still(tmp_path / "half.jpg")


def test_a_cropped_face_is_taken_whole_and_a_blank_picture_is_no_face(portrait):
    face = Image.fromarray(crop_face(portrait, find_faces(Cascades(), portrait)[0], 0.1))
    small = Frame(0.0, np.asarray(face.resize((48, 48))), 1.0)
    assert find_still_faces(Cascades(), small) == [(0, 0, 48, 48)]
    for side in (48, 400):
        blank = Frame(0.0, np.full((side, side, 3), (200, 90, 40), np.uint8), 1.0)
        assert find_still_faces(Cascades(), blank) == []

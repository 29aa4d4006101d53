import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cueboard import SetupError
from cueboard.core.labels import parse_labels
from cueboard.core.textfile import read_text
from cueboard.formats.inputs import gather_clips
from cueboard.formats.manifest import read_manifest

TEXT = st.text("abc xyz,;|\t\"'\n0=", min_size=1, max_size=20).map(str.strip).filter(bool)


def saved(folder, text, name="m.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@given(
    texts=st.lists(TEXT, min_size=1, max_size=5),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    title=st.booleans(),
    shout=st.booleans(),
)
def test_any_saved_form_gives_the_same_rows(
    tmp_path_factory, texts, separator, encoding, newline, title, shout
):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, lineterminator=newline)
    writer.writerows([["My clips"], []] * title)
    writer.writerow([" Name", "TEXT ", "Labels"] if shout else ["name", "text", "labels"])
    for number, text in enumerate(texts):
        writer.writerows([[f"00{number}", text, "Sad, angry"], ["", "", ""]])
    rows = read_manifest(saved(tmp_path_factory.mktemp("m"), stream.getvalue(), encoding=encoding))
    assert [(row.clip.name, row.clip.text, row.labels) for row in rows] == [
        (f"00{number}", text, ("sad", "angry")) for number, text in enumerate(texts)
    ]


@given(st.lists(st.sampled_from(["sad", "very happy", "angry"]), unique=True, min_size=1))
def test_label_lists_in_every_notation(labels):
    for cell in (str(labels), json.dumps(labels), ",".join(labels), " ; ".join(labels).upper()):
        assert parse_labels(cell) == tuple(labels)


def test_a_blank_cell_is_unlabelled_and_mers_empty_list_is_neutral():
    assert [parse_labels(cell) for cell in ("", [], " [ ]")] == [(), (), ("neutral",)]


def test_utf_8_with_many_accents_is_not_taken_for_chinese(tmp_path):
    text = "Daë Mövô-Maçrévü"
    rows = f'name,path,text,labels\n007,clips/a.wav,{text},happy\nc,,Go,"sad,angry"\n'
    assert read_manifest(saved(tmp_path, rows))[0].clip.text == text


def test_default_names_and_relative_paths(tmp_path):
    rows = read_manifest(saved(tmp_path, "path,text\nclips\\a.b.mp4,\n\n,hello\n"))
    assert [(row.clip.name, row.clip.path, row.clip.text) for row in rows] == [
        ("a.b", tmp_path / "clips" / "a.b.mp4", None),
        ("m:2", None, "hello"),
    ]


def test_mer_and_meld_columns(tmp_path):
    mer = "name,chinese,english,openset,reason\ns1,你好,Hello,\"['glad', 'calm']\",She smiles.\n"
    (row,) = read_manifest(saved(tmp_path, mer))
    assert (row.clip.text, row.labels, row.description) == (
        "Hello",
        ("glad", "calm"),
        "She smiles.",
    )
    (row,) = read_manifest(
        saved(tmp_path, "Sr No.,Utterance,Speaker,Emotion\n1,What?,Mo,surprise\n")
    )
    assert (row.clip.text, row.clip.speaker, row.labels) == ("What?", "Mo", ("surprise",))


@pytest.mark.parametrize("texts", [['"Go away" he said'], ['"I am so', "fine", 'done"']])
def test_quotation_marks_in_an_unquoted_tsv_are_text(tmp_path, texts):
    lines = "".join(f"{text}\tsad\n" for text in texts)
    rows = read_manifest(saved(tmp_path, f"text\tlabels\n{lines}", "m.tsv"))
    assert [(row.clip.text, row.labels) for row in rows] == [(text, ("sad",)) for text in texts]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("We met at the café", "cp1252"),
        ("très fâché", "cp1252"),
        ("今天我很高兴。", "gb18030"),
        ("Nie mogę w to uwierzyć, świetnie!", "cp1250"),
        ("Bugün çok üzgünüm ve ağlıyorum", "cp1254"),
        ("Я очень рада тебя видеть", "cp1251"),
        ("오늘 정말 행복해요", "cp949"),
        ("①髙橋さん、ありがとう", "cp932"),
    ],
)
def test_excels_own_encodings(tmp_path, caplog, text, encoding):
    rows = read_manifest(saved(tmp_path, f"name;text\na;{text}\nb;Get out\n", encoding=encoding))
    assert rows[0].clip.text == text
    assert "m.csv is read as" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ascii_rows", [0, 200_000])
def test_unicode_is_read_in_silence_wherever_its_first_accent_is(
    tmp_path, caplog, encoding, ascii_rows
):
    text = "text\n" + "Get out now\n" * ascii_rows + "é"
    assert read_text(saved(tmp_path, text, encoding=encoding)) == text
    assert not caplog.text


@given(st.text(st.characters(categories=["L", "M", "N", "P", "S"], min_codepoint=128)))
def test_any_utf_8_is_read_as_that(tmp_path_factory, text):
    assert read_text(saved(tmp_path_factory.mktemp("m"), f"text\n{text}")) == f"text\n{text}"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(bytes(range(256)) * 4, "not text"), ("text\nGo".encode("utf-16")[:-1], "cut short")],
    ids=["binary", "cut"],
)
def test_bytes_that_are_no_text_are_named(tmp_path, content, cause):
    (tmp_path / "m.csv").write_bytes(content)
    with pytest.raises(SetupError, match=rf"m\.csv.*{cause}"):
        read_text(tmp_path / "m.csv")


def test_a_quoted_tsv_cell_may_hold_a_tab_and_a_line_break(tmp_path):
    (row,) = read_manifest(saved(tmp_path, 'text\tlabels\n"a\nb\tc"\tsad\n', "m.tsv"))
    assert (row.clip.text, row.labels) == ("a\nb\tc", ("sad",))


@given(st.lists(TEXT, min_size=1, max_size=4), st.sampled_from(["csv", "jsonl"]), st.booleans())
def test_a_chats_fence_and_an_exports_padding_are_no_data(tmp_path_factory, texts, kind, fenced):
    stream, padded = io.StringIO(), [text + "\0" * (kind == "csv") for text in texts]
    if kind == "csv":
        csv.writer(stream).writerows([one] for one in ["text", *padded])
    else:
        stream.writelines(json.dumps({"text": one}) + "\n" for one in padded)
    text = f"```{kind}\n{stream.getvalue()}```\n" if fenced else stream.getvalue()
    rows = read_manifest(saved(tmp_path_factory.mktemp("m"), text, f"m.{kind}", "utf-8-sig"))
    assert [row.clip.text for row in rows] == texts


def test_json_lines(tmp_path):
    text = '{"Name": 7, "text": "a\u2028b", "labels": ["Sad", "hurt"], "speaker": null}\n\n'
    (row,) = read_manifest(saved(tmp_path, text, "m.jsonl"))
    assert (row.clip.name, row.clip.text, row.labels) == ("7", "a\u2028b", ("sad", "hurt"))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.csv", "", "no header"),
        ("m.csv", "file,label\na.mp4,sad\n", "`path` or `text`"),
        ("m.csv", "name,text\n", "no rows"),
        ("m.csv", "name,text\na,one, two\n", "line 2: more cells"),
        ("m.csv", 'name,text\na,"open\nb,two\n', "double quote"),
        ("m.csv", "text,Text\na,b\n", "appears twice"),
        ("m.jsonl", '{"text": "a"}\n{"text"\n', "line 2: not valid JSON"),
        ("m.jsonl", "[1]\n", "JSON object"),
    ],
)
def test_a_bad_manifest_is_named_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(SetupError, match=f"{name}.*{cause}"):
        read_manifest(saved(tmp_path, text, name))


def test_a_folder_gives_its_recordings_each_under_its_own_name(tmp_path):
    for name in ("b.MP4", "x/a.wav", "y/a.wav", ".hidden.mp4", "notes.txt", ".git/c.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "x" / "loop").symlink_to(tmp_path)
    clips = gather_clips([tmp_path, tmp_path / "b.MP4"], None)
    assert [clip.name for clip in clips] == ["b", "x/a.wav", "y/a.wav"]


def test_repeated_names_are_refused(tmp_path):
    with pytest.raises(SetupError, match="named 'a'"):
        gather_clips([saved(tmp_path, "name,text\na,one\na,two\n")], None)

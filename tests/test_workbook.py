import openpyxl
import pytest
from support import text_rows

import cueboard
from cueboard import SetupError
from cueboard.formats.manifest import read_manifest

TABLE = [["Name", "Text", "Labels", "Speaker"], ["007", "Hi,\nyou", "sad", 12.0], ["NA", 42]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "old" else "visible"
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.value == 7):
            cell.number_format = "000"
    book.save(path)
    return path


@pytest.mark.parametrize(
    "sheets",
    [
        {"clips": TABLE},
        {"clips": [["My clips"], [], *([None, *row] for row in [TABLE[0], [], *TABLE[1:]])]},
        {"clips": [TABLE[0], [7, *TABLE[1][1:]], TABLE[2]]},
        {"notes": [["text", "what is said"]], "old": TABLE, "clips": TABLE, "blank": []},
    ],
    ids=["plain", "title and margins", "formatted number", "other sheets"],
)
def test_a_workbook_is_read_as_it_looks(tmp_path, sheets):
    rows = read_manifest(workbook(tmp_path / "M.XLSX", **sheets))
    assert [(one.clip.name, one.clip.text, one.labels, one.clip.speaker) for one in rows] == [
        ("007", "Hi,\nyou", ("sad",), "12"),
        ("NA", "42", (), None),
    ]


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        (
            {"train": TABLE, "dev": [row[:2] for row in TABLE]},
            "'train' and 'dev' could each be the table",
        ),
        ({"a": [TABLE[0], ["x", '=A2&".mp4"']]}, "`text` holds =A2"),
        ({"a": [TABLE[0], ["x", "#NAME?"]]}, "`text` holds #NAME"),
        ({"a": [["x"]]}, "found no header"),
    ],
)
def test_an_unclear_workbook_gives_its_cause(tmp_path, sheets, cause):
    with pytest.raises(SetupError, match=f"m.xlsx: .*{cause}"):
        read_manifest(workbook(tmp_path / "m.xlsx", **sheets))


def test_a_merged_cell_holds_for_each_row_and_typed_text_is_no_formula(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "m.xlsx", clips=TABLE))
    book.active.merge_cells("D2:D3")
    book.active["B3"], book.active["B3"].data_type = "=D so glad", "s"
    book.save(tmp_path / "m.xlsx")
    last = read_manifest(tmp_path / "m.xlsx")[-1].clip
    assert (last.speaker, last.text) == ("12", "=D so glad")


def test_other_workbooks_say_how_to_save_them(tmp_path):
    (tmp_path / "m.xls").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    with pytest.raises(SetupError, match=r"save it as \.xlsx or CSV"):
        read_manifest(tmp_path / "m.xls")


def test_a_workbook_serves_as_gold_and_as_answers(tmp_path):
    path = workbook(tmp_path / "m.xlsx", clips=TABLE)
    assert cueboard.evaluate(path, path).accuracy == 1


def test_config_keys_and_choices_in_any_case(tmp_path):
    (tmp_path / "c.toml").write_text('Method = "Quick"\nINDEX = "None"\nface-frames = 2', "utf-16")
    run = cueboard.run(text_rows(tmp_path, "Hi"), tmp_path / "run", config=tmp_path / "c.toml")
    provenance = run.summary.provenance
    assert (provenance.settings["face_frames"], provenance.index) == (2, None)

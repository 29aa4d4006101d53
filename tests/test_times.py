"""A manifest's `start` and `end`, and the names of its stretches."""

from datetime import time, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from support import write_manifest

from cueboard import SetupError
from cueboard.core.clip import Clip, by_file
from cueboard.formats.inputs import gather_clips
from cueboard.formats.times import Notation


def clips_of(folder, *rows, **more):
    rows = [{"path": "talk.wav", "start": start, "end": end} | more for start, end in rows]
    return gather_clips([write_manifest(folder / "m.csv", rows)], None)


@pytest.mark.parametrize(
    ("rows", "times"),
    [
        ([("１．５", "62,5")], [(1.5, 62.5)]),
        ([("1:02.5", "00:01:03,500"), ("90:00", "1:30:01")], [(62.5, 63.5), (5400, 5401)]),
        (
            [("", "3 s"), (" 4", ""), ("", ""), ("5E-01", "1.5e+01")],
            [(0, 3), (4, None), (None, None), (0.5, 15)],
        ),
        ([("1.250", "3.500")], [(1.25, 3.5)]),
        ([("1,250", "3,500"), ("0,5", "1")], [(1.25, 3.5), (0.5, 1)]),
        ([("1,250", "1,253.5")], [(1250, 1253.5)]),
        ([("1.250", "1.253,5"), ("1 300", "1'301,5")], [(1250, 1253.5), (1300, 1301.5)]),
    ],
)
def test_times_are_read_as_people_write_them(tmp_path, rows, times):
    assert [(clip.start, clip.end) for clip in clips_of(tmp_path, *rows)] == times


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        ("1,250", "1,300", "`start` is '1,250', which could be 1.2500 or 1250 seconds"),
        ("0,5", "1.250", "`end` is '1.250', which could be"),
        ("-1", "2", "`start` is '-1', which is negative"),
        ("nan", "2", "`start` is 'nan', which is not a time"),
        ("1", "1:75", "`end` is '1:75', which is not a time"),
        ("1", "00:01:02:15", "`end` is '00:01:02:15', which is not a time"),
        ("5", "5", "`end` is '5', which is not after its `start` of 5 s"),
    ],
)
def test_a_bad_time_is_named_with_its_row(tmp_path, start, end, cause):
    with pytest.raises(SetupError, match=rf"m\.csv, row 2: {cause}"):
        clips_of(tmp_path, (0, 1), (start, end))


def test_a_workbooks_time_cells_are_times(tmp_path):
    book = Workbook()
    book.active.append(["path", "start", "end"])
    book.active.append(["talk.wav", time(0, 1, 2, 500_000), timedelta(seconds=64.25)])
    book.save(tmp_path / "m.xlsx")
    (clip,) = gather_clips([tmp_path / "m.xlsx"], None)
    assert (clip.start, clip.end) == (62.5, 64.25)


@given(st.integers(0, 8 * 3_600_000), st.sampled_from(".,"))
def test_every_way_to_write_a_time_gives_it_back(thousandths, mark):
    whole, part = divmod(thousandths, 1000)
    minutes, seconds = divmod(whole, 60)
    forms = [whole, f"{minutes}:{seconds:02}", f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"]
    cells = [f"{form}{mark}{part:03}" for form in forms]
    assert set(map(Notation(cells).seconds, cells)) == {thousandths / 1000}


@given(st.lists(st.text("0123456789.,:e+- s'٣²", max_size=12), min_size=1, max_size=3))
def test_any_cell_is_a_time_or_is_refused_with_a_cause(cells):
    try:
        found = Notation(cells).seconds(cells[0])
    except ValueError as error:
        found = str(error)
    if isinstance(found, str):
        assert found.startswith("which ")
    else:
        assert found >= 0 if cells[0].strip() else found is None


def test_stretches_have_names_of_their_own_whatever_rows_are_beside_them(tmp_path):
    rows = [(1, 2.5), ("1:00", "")]
    assert [one.name for one in clips_of(tmp_path, *rows)] == ["talk@1-2.5", "talk@60-end"]
    assert [one.name for one in clips_of(tmp_path, rows[1])] == ["talk@60-end"]
    assert [one.name for one in clips_of(tmp_path, *rows, name="a")] == ["a@1-2.5", "a@60-end"]
    assert [one.name for one in clips_of(tmp_path, rows[0], name="a")] == ["a"]


def test_other_times_are_another_input_and_a_row_without_them_keeps_its_key(tmp_path):
    rows = [(1, 2), (1, 2.001), (1, ""), ("", "")]
    assert len({clips_of(tmp_path, row, name="a")[0].key() for row in rows}) == 4
    assert Clip("a", text="We won!", speaker="Ann").key() == "ebb0e5c205f502a20c8d2af9"


def test_a_files_stretches_are_brought_together_before_its_whole():
    rows = [("a", None), ("b", 1), ("c", None), ("a", 2), ("./b", 3), ("a", 4)]
    ordered = by_file(rows, lambda row: Clip("", Path(row[0]), start=row[1]))
    assert ordered == [rows[n] for n in (1, 4, 2, 3, 5, 0)]

"""An Excel workbook's sheets, as the text that their cells show."""

import re
import warnings
import zipfile
from bisect import bisect
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any

from cueboard.core.errors import SetupError, first_line, is_refusal_by
from cueboard.core.textfile import MAX_MEGABYTES

WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers"})

NO_VALUE = "\0"  # no workbook can hold it; it marks an error, or a formula not worked out

_MOST_COLUMNS = 200
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]+(\d+)"')
_SAVE_AGAIN = "save it as .xlsx or CSV, without a password"


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The visible ones, by name, without their empty rows."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_MEGABYTES * 1e6:
                raise SetupError(f"{path}: unpacks past the limit of {MAX_MEGABYTES} MB; split it")
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts not read
            return dict(_sheets(path))
    except SetupError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise SetupError(f"{path}: cannot be read ({first_line(error)})") from error
    except Exception as error:  # openpyxl passes on whatever a damaged part raises
        if not is_refusal_by(error, "openpyxl", "zipfile"):
            raise
        raise SetupError(f"{path}: not a readable .xlsx workbook; {_SAVE_AGAIN}") from error


def _sheets(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    from openpyxl import load_workbook

    with (
        path.open("rb") as stream,
        closing(load_workbook(stream, read_only=True, data_only=True)) as values,
        closing(load_workbook(stream, read_only=True)) as formulas,
    ):
        for sheet in values.worksheets:
            if sheet.sheet_state == "visible":
                pairs = zip(_rows(sheet), _rows(formulas[sheet.title]), strict=True)
                shown = enumerate((list(map(_shown, *pair, strict=False)) for pair in pairs), 1)
                rows = {number: row for number, row in shown if any(map(str.strip, row))}
                _fill_merged(rows, sheet)
                yield sheet.title, list(rows.values())


def _fill_merged(rows: dict[int, list[str]], sheet: Any) -> None:
    """A cell that spans several rows holds for each. Read a row at a time, openpyxl omits this."""
    from openpyxl.utils import column_index_from_string

    with sheet._get_source() as source:  # private, so pyproject.toml bounds openpyxl
        merged = _MERGED.findall(source.read())
    numbers = list(rows)
    for letters, top, bottom in merged:
        column = column_index_from_string(letters.decode()) - 1
        if column < len(first := rows.get(int(top), [])):
            for number in numbers[bisect(numbers, int(top)) : bisect(numbers, int(bottom))]:
                rows[number] += [""] * (column + 1 - len(rows[number]))
                rows[number][column] = first[column]


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state them wrongly
    return (row[:_MOST_COLUMNS] for row in sheet.iter_rows())


def _shown(cell: Any, written: Any) -> str:
    value = cell.value
    if cell.data_type == "e" or (
        value is None and written.data_type == "f" and cell.data_type == "n"
    ):
        return f"{NO_VALUE}{value or written.value}"
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) in (int, float) and value == int(value):
        padded = re.fullmatch("0+", cell.number_format or "")  # 7 shown as 007
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return re.sub("_x000D_", "", str(value))  # Excel's way to store a carriage return

"""Tables in CSV, TSV, JSON Lines or Excel, as people and spreadsheets save them."""

import _csv
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from cueboard.core.errors import SetupError
from cueboard.core.labels import Cell, normalise
from cueboard.core.textfile import printable, read_text
from cueboard.formats.workbook import NO_VALUE, WORKBOOK_SUFFIXES, read_sheets

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".jsonl", ".ndjson"}) | WORKBOOK_SUFFIXES
Cells = Mapping[str, Cell]
Readings = Mapping[str, Iterable[list[str]]]  # the rows, by each separator or in each sheet

_HEADER_WITHIN_ROWS = 30
_FENCED = re.compile(r"(\s*)```\w*")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")

csv.field_size_limit(max(csv.field_size_limit(), 10_000_000))  # hours of transcript in one cell


@dataclass(frozen=True)
class Columns:
    names: Mapping[str, Sequence[str]]
    """Each field's column names, by preference."""
    needed: Sequence[str]
    """A header names at least one of these fields."""

    def of(self, *fields: str) -> frozenset[str]:
        return frozenset(name for field in fields or self.names for name in self.names[field])

    def cell(self, cells: Cells, field: str) -> Cell:
        """The first of the field's cells that is not blank, as it was written."""
        for name in self.names[field]:
            if isinstance(cell := cells.get(name, ""), list) or cell.strip():
                return cell
        return ""

    def text(self, cells: Cells, field: str) -> str:
        cell = self.cell(cells, field)
        return (cell if isinstance(cell, str) else ",".join(cell)).strip()


def read_table(path: Path, columns: Columns) -> list[Cells]:
    """Each row's cells, by normalised column name."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _sheet_rows(path, columns)
    return parse_table(path, read_text(path), columns)


def parse_table(path: Path, text: str, columns: Columns) -> list[Cells]:
    text = text.replace("\0", "")  # fixed-width exports pad with it
    if fenced := _FENCED.match(text):  # as copied from a chat; line numbers are kept
        text = fenced[1] + text[fenced.end() :].rstrip().removesuffix("```")
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return list(_json_rows(path, text))
    return list(_separated_rows(path, text, columns))


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def as_written(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _json_rows(path: Path, text: str) -> Iterator[Cells]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise SetupError(f"{path}, line {number}: not valid JSON ({error})") from error
        if not isinstance(record, dict):
            raise SetupError(f"{path}, line {number}: each line must be a JSON object")
        yield {
            normalise(key): list(map(_text, value)) if isinstance(value, list) else _text(value)
            for key, value in record.items()
        }


def _text(value: object) -> str:
    return "" if value is None else printable(str(value))


def _sheet_rows(path: Path, columns: Columns) -> list[Cells]:
    sheets = read_sheets(path)
    name, position, header = _find_header(path, sheets, columns)
    best = columns.of().intersection(header)
    alike = [
        title
        for title, at, cells in _headers(sheets, columns)
        if title != name
        and len(sheets[title]) > at + 1
        and (at == 0 or len(columns.of() & {*cells}) > 1)
    ]
    if alike:
        raise SetupError(
            f"{path}: the sheets {name!r} and {alike[0]!r} could each be the table; "
            "hide one, or save them apart"
        )
    rows = list(_named(header, sheets[name][position + 1 :]))
    for column, cell in ((one, row.get(one, "")) for row in rows for one in best):
        if str(cell).startswith(NO_VALUE):
            raise SetupError(
                f"{path}: a cell of `{column}` holds {cell[1:60]} and no value; "
                "mend it in a spreadsheet and save"
            )
    return rows


def _separated_rows(path: Path, text: str, columns: Columns) -> Iterator[Cells]:
    readings = {one: _reader(text[:100_000], one, strict=False) for one in ",\t;|"}
    separator, position, header = _find_header(path, readings, columns)
    literal = separator == "\t" and _is_unquoted(text, position, len(header))
    reader = _reader(text, separator, strict=True, literal=literal)
    try:
        for cells in islice(reader, position + 1, None):
            if any(cell.strip() for cell in cells[len(header) :]):
                raise SetupError(
                    f"{path}, line {reader.line_num}: more cells than the header has; "
                    f"put text that contains {separator!r} in double quotes"
                )
            yield from _named(header, [cells])
    except csv.Error as error:
        raise SetupError(
            f"{path}, line {reader.line_num}: a double quote is not closed or not doubled ({error})"
        ) from error


def _named(header: list[str], rows: Iterable[list[str]]) -> Iterator[Cells]:
    for cells in rows:
        if any(cell.strip() for cell in cells) and list(map(normalise, cells)) != header:
            yield dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))


def _headers(readings: Readings, columns: Columns) -> list[tuple[str, int, list[str]]]:
    needed = columns.of(*columns.needed)
    return [
        (reading, position, list(map(normalise, cells)))
        for reading, rows in readings.items()
        for position, cells in enumerate(islice(rows, _HEADER_WITHIN_ROWS))
        if needed.intersection(map(normalise, cells))
    ]


def _find_header(path: Path, readings: Readings, columns: Columns) -> tuple[str, int, list[str]]:
    """The separator or sheet, and the row, that give the most known column names."""
    if not (candidates := _headers(readings, columns)):
        wanted = " or ".join(f"`{field}`" for field in columns.needed)
        raise SetupError(f"{path}: found no header with a {wanted} column")
    known = columns.of()
    best = max(candidates, key=lambda found: (len(known.intersection(found[2])), -found[1]))
    if twice := sorted(name for name in known if best[2].count(name) > 1):
        raise SetupError(f"{path}: the column `{twice[0]}` appears twice; remove one")
    return best


def _is_unquoted(tsv: str, header_row: int, width: int) -> bool:
    """Many programs write TSV in which a quotation mark is only text.

    Then each line is one whole row, while reading the marks as CSV's fails or joins rows.
    """
    lines = islice(_reader(tsv, "\t", strict=False, literal=True), header_row, None)
    if any(len(cells) not in (0, width) for cells in lines):
        return False
    try:
        cells = (cell for row in _reader(tsv, "\t", strict=True) for cell in row)
        return any("\t" in cell and "\n" in cell for cell in cells)
    except csv.Error:
        return True


def _reader(text: str, separator: str, *, strict: bool, literal: bool = False) -> _csv.Reader:
    return csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=strict,
    )

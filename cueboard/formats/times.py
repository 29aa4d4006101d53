"""A manifest's `start` and `end`, as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable

from cueboard.core.clip import MAX_HOURS

_CLOCK = re.compile(r"(?:(\d{1,3}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]?\d(?:[.,]\d+)?)")
_PLAIN = re.compile(r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,2})?")
_GROUPED = re.compile(r"[1-9]\d?([.,'’ ])\d{3}(?:(?!\1)([.,])\d*)?")
_UNIT = re.compile(r" ?(?:s|secs?|seconds?)$")
_MARKS = (".", ",")
_LONGEST_CELL = 40
_FORMS = "write seconds such as 62.5, or a time such as 1:02.5, or leave it blank"


class Notation:
    """`1,250` is a second and a quarter, or 21 minutes. The table's other times tell which."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._decimal_marks: set[str] = set()
        self._group_marks: set[str] = set()
        for cell in map(_bare, cells):
            if grouped := _GROUPED.fullmatch(cell):
                self._group_marks.update(grouped[1] if grouped[2] else "")
            if not _doubtful_mark(cell):
                self._decimal_marks.update(re.findall(r"[.,](?=[^.,]*$)", cell))

    def seconds(self, written: str) -> float | None:
        """To the millisecond, or None for a blank. A ValueError says what is wrong."""
        if not (cell := _bare(written)):
            return None
        if len(cell) > _LONGEST_CELL:
            raise ValueError(f"which is not a time; {_FORMS}")
        if clock := _CLOCK.fullmatch(cell):
            hours, minutes, seconds = (_number(part or "0") for part in clock.groups())
            return round(3600 * hours + 60 * minutes + seconds, 3)
        mark, grouped = _doubtful_mark(cell), _GROUPED.fullmatch(cell)
        if grouped and (self._is_grouping(mark, cell) if mark else not _PLAIN.fullmatch(cell)):
            cell = cell.replace(grouped[1], "")
        if _PLAIN.fullmatch(cell):
            return round(_number(cell), 3)
        negative = cell.startswith(("-", "−")) and cell[1:2].isdecimal()
        raise ValueError(f"which is {'negative' if negative else 'not a time'}; {_FORMS}")

    def _is_grouping(self, mark: str, cell: str) -> bool:
        decimal, grouping = mark in self._decimal_marks, mark in self._group_marks
        if decimal != grouping:
            return grouping
        if mark == "." and "," not in self._decimal_marks:
            return False
        small, large = cell.replace(mark, "."), cell.replace(mark, "")
        raise ValueError(f"which could be {small}0 or {large} seconds; write one of those")


def _bare(cell: str) -> str:
    bare = " ".join(unicodedata.normalize("NFKC", cell).lower().split())
    return _UNIT.sub("", bare) or bare


def _doubtful_mark(cell: str) -> str | None:
    """The one in a number that fits a recording both as a decimal and as thousands."""
    grouped = _GROUPED.fullmatch(cell)
    if not grouped or grouped[2] or grouped[1] not in _MARKS:
        return None
    return grouped[1] if int(cell.replace(grouped[1], "")) <= MAX_HOURS * 3600 else None


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))

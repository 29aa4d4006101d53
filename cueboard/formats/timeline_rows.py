"""The rows of `timeline.csv` as a manifest, once a person has edited them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from cueboard.core.records import digest
from cueboard.formats.table import Cells, as_written

_ONLY_OURS = frozenset({"checksum", "citations", "weak_evidence", "in_index"})
_CHECKED = ("transcript", "description", "labels")
_GUESSED_SPEAKER = re.compile(r"Speaker \d+")


def checksum(row: Mapping[str, str], times: tuple[float, float | None]) -> str:
    """By it a later reader tells what a person has changed."""
    return "-".join(_marks(times, *(as_written(row.get(column, "")) for column in _CHECKED)))


def is_timeline(row: Cells) -> bool:
    """`predictions.jsonl` has such fields too, beside its `board`."""
    marked = not _ONLY_OURS.isdisjoint(row) or {"status", "confidence"} <= row.keys()
    return marked and {"start", "end"} <= row.keys() and "board" not in row


def as_manifest(
    table: Sequence[Cells], times: Sequence[tuple[float | None, float | None]]
) -> list[Cells]:
    rows = [
        {
            column: as_written(cell) if isinstance(cell, str) else cell
            for column, cell in row.items()
        }
        for row in table
    ]
    files = defaultdict(set)
    for row in rows:
        files[_text(row, "speaker")].add(_text(row, "path") or _text(row, "name"))
    shared = {one for one, own in files.items() if len(own) > 1 and _GUESSED_SPEAKER.fullmatch(one)}
    for row, own in zip(rows, times, strict=True):
        row |= _as_a_person_left_it(row, own)
        if (speaker := _text(row, "speaker")) in shared:  # each recording numbers its own voices
            row["speaker"] = f"{speaker} of {_text(row, 'name') or _text(row, 'path')}"
    return list(rows)


def _as_a_person_left_it(row: Cells, times: tuple[float | None, float | None]) -> Mapping[str, str]:
    """A run's description argues for the run's label, so only a person's counts. Its transcript
    holds for the times that it was written for. Its further labels are only runners-up."""
    transcript, description, labels = (_text(row, column) for column in _CHECKED)
    now, then = _marks(times, transcript, description, labels), _text(row, "checksum").split("-")
    kept = {"description": ""}
    if len(then) == len(now):
        moved, corrected, described, relabelled = map(str.__ne__, now, then, strict=True)
    else:  # a row that a person added, or a table that has lost the column
        moved, corrected, described, relabelled = False, False, "checksum" in row, True
    if not relabelled:
        kept["labels"] = labels.partition(",")[0]
    if described:
        kept["description"] = description
    if (corrected or not moved) and not _text(row, "text"):
        kept["text"] = transcript
    return kept


def _marks(times: tuple[float | None, float | None], *texts: str) -> list[str]:
    """Each starts with a letter, so that no spreadsheet takes it for a number or a date."""
    return [f"x{digest(' '.join(part.split()))[:6]}" for part in (str(times), *texts)]


def _text(row: Cells, column: str) -> str:
    return str(row.get(column, "")).strip()

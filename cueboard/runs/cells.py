"""A result as a spreadsheet's row."""

from pathlib import Path

from cueboard.core.textfile import printable
from cueboard.formats.table import as_text
from cueboard.formats.timeline_rows import checksum
from cueboard.pipeline.prediction import Failure, Prediction

COLUMNS = (
    "name",
    "status",
    "labels",
    "confidence",
    "description",
    "transcript",
    "citations",
    "weak_evidence",
    "in_index",
    "error",
)
TIMELINE_COLUMNS = (COLUMNS[0], "start", "end", "speaker", *COLUMNS[1:], "path", "checksum")


def cells(result: Prediction | Failure) -> dict[str, str]:
    """Those of COLUMNS that it has, and where it lies on a timeline."""
    row = result.model_dump(include={*COLUMNS, "start", "end", "speaker"}, exclude_none=True)
    return {column: as_text(_written(value)) for column, value in row.items()}


def _written(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def written_row(entry: Prediction | Failure, path: Path | None) -> dict[str, str]:
    """Of `timeline.csv`."""
    row = cells(entry) | {"path": as_text(printable(str(path or "")))}
    return row | {"checksum": checksum(row, (entry.start or 0.0, entry.end))}

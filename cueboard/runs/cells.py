"""A result as a spreadsheet's row."""

from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.table import as_text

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


def cells(result: Prediction | Failure) -> dict[str, str]:
    """Those of COLUMNS that it has, and where it lies on a timeline."""
    row = result.model_dump(include={*COLUMNS, "start", "end", "speaker"}, exclude_none=True)
    return {column: as_text(_written(value)) for column, value in row.items()}


def _written(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)

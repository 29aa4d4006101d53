"""A clip's row in the list, which `list.js` filters and shows."""

from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.report.card import failed_segments
from cueboard.report.terms import PARTLY_FAILED, UNREAD
from cueboard.report.unread import is_unread
from cueboard.verify.findings import Audit


def row_of(page: str, result: Prediction | Failure, audit: Audit | None) -> dict[str, object]:
    row: dict[str, object] = {"page": page, "name": result.name}
    if is_unread(result):
        row |= {"outcome": UNREAD, "text": ""}
    elif isinstance(result, Failure):
        row |= {"outcome": "failed", "text": result.error}
    else:
        row |= {"labels": result.labels, "confidence": result.confidence, "text": result.transcript}
        if audit and audit.correct is not None:
            row["outcome"] = "right" if audit.correct else "wrong"
        if failed_segments(result):
            row["flaw"] = PARTLY_FAILED
    if audit and audit.classes:
        row |= {"gold": audit.gold, "classes": audit.classes}
    if audit and audit.findings:
        row["findings"] = list(dict.fromkeys((one.component, one.defect) for one in audit.findings))
    return row

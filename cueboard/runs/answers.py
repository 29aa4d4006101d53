"""What `eval` compares: gold labels, and answers from a run, a table or a submission."""

import logging
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cueboard.errors import SetupError
from cueboard.runs import mer
from cueboard.runs.inputs import refuse_repeated
from cueboard.runs.manifest import COLUMNS, NAMED, read_rows, row_of
from cueboard.runs.store import reading_run
from cueboard.runs.submission import SUBMISSION_SUFFIXES, read_submission
from cueboard.scoring.evaluation import Labelled
from cueboard.scoring.labels import parse_labels
from cueboard.scoring.wheels import official_labels
from cueboard.table import Cells, Columns, as_written, read_table

log = logging.getLogger(__name__)

_GUESSES = ("prediction", "predictions", "predicted", "pred", "predicted_label", "predicted_labels")
_ANSWERS = Columns(
    {
        **COLUMNS.names,
        "labels": (*_GUESSES, *COLUMNS.names["labels"]),
        "confidence": ("confidence",),
        "in_index": ("in_index",),
    },
    NAMED.needed,
)
_SOUNDS_PREDICTED = re.compile(r"(?<![a-z])pred(icted|ictions?|s)?(?![a-z])")
_UNSTATED = ("", "nan", "na", "n/a", "none", "null")


@dataclass(frozen=True)
class Answers:
    by_name: dict[str, Labelled]
    closed: bool | None = None
    """Whether they were chosen from a closed set. Only a run knows."""
    options: tuple[str, ...] = ()


def read_gold(paths: Sequence[Path], answered: Container[str] = ()) -> dict[str, Labelled]:
    """A row that has two names goes by the one that was `answered`."""
    rows = []
    for path in paths:
        is_mer = path.is_dir() and mer.is_dataset(path)
        own = mer.Dataset(path).rows("gold") if is_mer else read_rows(path, NAMED)
        if not any(row.labels for row in own):
            raise SetupError(f"{path}: no row has `labels`")
        rows += own
    names = [
        row.alias
        if row.alias and row.alias in answered and row.clip.name not in answered
        else row.clip.name
        for row in rows
    ]
    refuse_repeated(names, f"{', '.join(map(str, paths))}: several rows")
    labelled = (Labelled(row.label_cell, row.clip.speaker) for row in rows)
    return dict(zip(names, labelled, strict=True))


def read_answers(path: Path) -> Answers:
    if path.is_dir():
        return run_answers(path)
    if path.suffix.lower() in SUBMISSION_SUFFIXES:
        table = read_submission(path, _ANSWERS)
    else:
        table = read_table(path, _ANSWERS)
    columns = replace(_ANSWERS, names={**_ANSWERS.names, "labels": [_answer_column(path, table)]})
    answers = [_answer(path, number, cells, columns) for number, cells in enumerate(table, 1)]
    refuse_repeated((name for name, _ in answers), f"{path}: several rows")
    return Answers(dict(answers))


def warn_of_official_reading(*systems: Mapping[str, Labelled]) -> None:
    odd = [
        one.cell
        for system in systems
        for one in system.values()
        if (official := official_labels(one.cell)) and official != parse_labels(one.cell)
    ]
    if odd:
        log.warning(
            "The wheel metric follows the official scorer, which misreads %d cells such as %r. "
            "Write their labels as a,b.",
            len(odd),
            odd[0],
        )


def run_answers(folder: Path) -> Answers:
    with reading_run(folder) as store:
        provenance = store.provenance()
        by_name = {
            name: Labelled(labels, None, confidence, bool(in_index)) if labels else Labelled("")
            for name, labels, confidence, in_index in store.verdicts()
        }
    options = tuple(provenance.settings["labels"] or ()) if provenance else ()
    return Answers(by_name, bool(options), options)


def _answer_column(path: Path, table: Sequence[Cells]) -> str:
    """Chosen once for all rows, so that a gold column beside it can never pass for an answer."""
    header = dict.fromkeys(column for cells in table for column in cells)
    guesses = [column for column in header if column in _GUESSES]
    guesses = guesses or [column for column in header if _SOUNDS_PREDICTED.search(column)]
    found = guesses or [column for column in header if column in COLUMNS.names["labels"]]
    if not found:
        raise SetupError(f"{path}: no row has `labels`")
    if len(found) > 1:
        raise SetupError(f"{path}: `{found[0]}` or `{found[1]}` could be the answer; keep one")
    return found[0]


def _answer(path: Path, number: int, cells: Cells, columns: Columns) -> tuple[str, Labelled]:
    row = row_of(path, number, cells, columns)
    name, confidence = as_written(row.clip.name), None
    if (written := columns.text(cells, "confidence")).lower() not in _UNSTATED:
        try:
            confidence = float(written.replace(",", ".").removesuffix("%"))
            confidence /= 100 if written.endswith("%") else 1
        except ValueError:
            confidence = -1.0
        if not 0 <= confidence <= 1:
            raise SetupError(f"{path}: the confidence of {name} is {written!r}, not from 0 to 1")
    in_index = columns.text(cells, "in_index").lower() == "true"
    # MER's gold writes `[]` for no emotion, but a system writes it for no answer.
    cell = row.label_cell if official_labels(row.label_cell) else ""
    return name, Labelled(cell, None, confidence, in_index)

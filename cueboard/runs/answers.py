"""What `eval` compares: gold labels, and answers from a run, a table or a submission."""

import logging
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cueboard.core.errors import SetupError
from cueboard.core.labels import normalise, parse_labels
from cueboard.formats import mer
from cueboard.formats.inputs import refuse_repeated
from cueboard.formats.manifest import COLUMNS, NAMED, Row, read_rows, rows_of
from cueboard.formats.submission import SUBMISSION_SUFFIXES, read_submission
from cueboard.formats.table import Cells, Columns, as_written, read_table
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.runs.store import RunStore, reading_run
from cueboard.runs.timed_answers import Timed, TimedAnswers, as_one
from cueboard.scoring.evaluation import Labelled
from cueboard.scoring.wheels import official_labels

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


def gold_rows(paths: Sequence[Path], answered: Container[str]) -> dict[str, Row]:
    """By name. A row that has two names goes by the one that was `answered`."""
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
    return dict(zip(names, rows, strict=True))


def labels_of(gold: Mapping[str, Row]) -> dict[str, Labelled]:
    return {name: Labelled(row.label_cell, row.clip.speaker) for name, row in gold.items()}


def read_answers(path: Path) -> Answers:
    if path.is_dir():
        return run_answers(path)
    return Answers({name: answer for name, answer, _ in _table_answers(path)})


def for_stretches(path: Path, answers: Answers, gold: Mapping[str, Row]) -> Answers:
    """With what was said of each stretch of the gold under its name, in place of the inputs'."""
    if not (placed := placed_answers(path, answers, gold)):
        return answers
    kind: Callable[[str], str] = normalise
    if path.is_dir():
        with reading_run(path) as store:
            provenance = store.provenance()
        kind = provenance.vocabulary().judge.class_of if provenance else kind
    used = {one.name for parts in placed.values() for one in parts}.difference(gold) | {*placed}
    others = {name: one for name, one in answers.by_name.items() if name not in used}
    own = {name: as_one(parts, gold[name], kind) for name, parts in placed.items() if parts}
    return replace(answers, by_name=others | own)


def placed_answers(path: Path, answers: Answers, gold: Mapping[str, Row]) -> dict[str, list[Timed]]:
    """For each stretch of the gold. One that is answered by name and without times is left out."""
    if not (stretches := {name: row for name, row in gold.items() if row.clip.is_stretch}):
        return {}
    if path.is_dir():
        with reading_run(path) as store:
            timed = TimedAnswers(_timed_in_run(store), stretches.values())
    else:
        timed = TimedAnswers(_timed_in_table(path), stretches.values())
    return {
        name: timed.over(row)
        for name, row in stretches.items()
        if name not in answers.by_name or name in timed.inputs
    }


def gold_of_inputs(folder: Path, answers: Answers, gold: Mapping[str, Row]) -> dict[str, Labelled]:
    """Under the names of the run's inputs, for a job that takes each input as a whole."""
    placed, labels = placed_answers(folder, answers, gold), labels_of(gold)
    named: dict[str, Labelled] = {}
    for name, truth in labels.items():
        parts = placed.get(name)
        if parts == [] and name in answers.by_name:
            name = f"{name}@{gold[name].clip.times()}"  # the input of that name is another stretch
        own = parts[0].name if parts else name
        if own in named or (parts and (parts[1:] or parts[0].segment is not None)):
            raise SetupError(
                f"the gold's {name} is only a part of an answer in {folder}, or spans several. "
                "`eval` scores such gold; to verify by it, first give it to `run` as the manifest"
            )
        named[own] = truth
    return named


def _table_answers(path: Path) -> list[tuple[str, Labelled, Row]]:
    if path.suffix.lower() in SUBMISSION_SUFFIXES:
        table = read_submission(path, _ANSWERS)
    else:
        table = read_table(path, _ANSWERS)
    columns = replace(_ANSWERS, names={**_ANSWERS.names, "labels": [_answer_column(path, table)]})
    pairs = zip(rows_of(path, table, columns), table, strict=True)
    answers = [(*_answer(path, row, cells, columns), row) for row, cells in pairs]
    refuse_repeated((name for name, *_ in answers), f"{path}: several rows")
    return answers


def _timed_in_table(path: Path) -> Iterator[Timed]:
    for name, answer, row in _table_answers(path):
        if (clip := row.clip).start is not None:
            yield Timed(
                name, row.recording or name, clip.whereabouts(), clip.start, clip.end, answer
            )


def _timed_in_run(store: RunStore) -> Iterator[Timed]:
    for stored in store.stored():
        name, path, whole = stored.clip.name, stored.clip.path, stored.result
        for number, one in [(None, whole), *enumerate(whole.timeline)] if path else ():
            yield Timed(name, name, path, one.start or 0.0, one.end, _labelled(one), number)


def _labelled(result: Prediction | Failure) -> Labelled:
    if isinstance(result, Failure):
        return Labelled("")
    return Labelled(list(result.labels), None, result.confidence, result.in_index)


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
    options = (provenance.vocabulary().closed or ()) if provenance else ()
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


def _answer(path: Path, row: Row, cells: Cells, columns: Columns) -> tuple[str, Labelled]:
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

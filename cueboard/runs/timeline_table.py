"""Putting `timeline.csv` in a run's folder, without ever losing one that a person has edited."""

import csv
import hashlib
import logging
from collections.abc import Iterator
from itertools import count, zip_longest
from pathlib import Path

from cueboard.core.errors import SetupError, first_line
from cueboard.core.records import Record

log = logging.getLogger(__name__)

TABLE = "timeline.csv"
DRAFT = ".timeline.csv.draft"


class OwnTable(Record):
    """The table as the run last wrote it. Only that is the run's to replace or remove."""

    file: str
    hash: str


def place_table(run: Path, own: OwnTable | None, *, drafted: bool) -> OwnTable | None:
    """Moves the draft, if there is one, to the first of its names that holds no one's work."""
    draft, placed = run / DRAFT, None
    try:
        ours = run / own.file if own and _hash(run / own.file) == own.hash else None
        if drafted:
            target = next(one for one in _names(run) if one == ours or _is_free(one, draft))
            placed = OwnTable(file=draft.replace(target).name, hash=_hash(target) or "")
            if target.name != TABLE:
                log.warning(
                    "%s may hold your edits, so it is left as it is. This run's table is %s",
                    run / TABLE,
                    target,
                )
        if ours and not (placed and placed.file == ours.name):
            ours.unlink()
    except OSError as error:
        raise SetupError(f"{run / TABLE}: cannot be written ({first_line(error)})") from error
    return placed


def _names(run: Path) -> Iterator[Path]:
    yield run / TABLE
    yield from (run / f"timeline-{number}.csv" for number in count(2))


def _hash(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _is_free(path: Path, draft: Path) -> bool:
    """Also if it is the draft less its last columns, as earlier versions wrote it."""
    if not path.is_file():
        return not path.exists()
    with (
        path.open(encoding="utf-8-sig", errors="replace", newline="") as old,
        draft.open(encoding="utf-8-sig", newline="") as new,
    ):
        pairs = zip_longest(csv.reader(old), csv.reader(new), fillvalue=list[str]())
        try:
            return all(was and was == now[: len(was)] for was, now in pairs)
        except csv.Error:
            return False

"""A run folder: one database, written a clip at a time."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cueboard.core.clip import Clip
from cueboard.core.errors import SetupError
from cueboard.core.progress import Progress
from cueboard.core.records import ModelUsed
from cueboard.formats import database
from cueboard.pipeline.prediction import RESULT, Failure, Prediction
from cueboard.runs.audits import Audits
from cueboard.runs.migrations import MIGRATIONS
from cueboard.runs.provenance import Provenance
from cueboard.runs.timeline_table import TABLE, OwnTable
from cueboard.runs.timelines import FOLDER
from cueboard.runs.unfinished import Unfinished

EXPORTS = ("predictions.jsonl", "predictions.csv", "run.json")
FORMAT = database.Format(
    "run",
    """
    CREATE TABLE inputs (
        position INTEGER PRIMARY KEY, key TEXT NOT NULL, name TEXT UNIQUE, path BLOB, text TEXT
    );
    CREATE TABLE stretches (key TEXT PRIMARY KEY, start REAL, end REAL);
    CREATE TABLE results (key TEXT PRIMARY KEY, status TEXT NOT NULL, record TEXT NOT NULL);
    CREATE TABLE plans (key TEXT PRIMARY KEY, plan TEXT NOT NULL);
    CREATE TABLE segments (key TEXT, number INTEGER, record TEXT, PRIMARY KEY (key, number));
    CREATE TABLE audits (key TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE unfinished_audits (key TEXT PRIMARY KEY, basis TEXT NOT NULL, record TEXT NOT NULL)
    """,
    MIGRATIONS,
    (*EXPORTS, TABLE, FOLDER),
)
UNREAD = "not read yet; run the same command again"
_NOT_EXPORTED = "DELETE FROM facts WHERE key = 'exported'"
_STORED = (
    "SELECT position, key, name, path, text, start, end, record "
    "FROM inputs LEFT JOIN results USING (key) LEFT JOIN stretches USING (key)"
)
_PAGE = 256


@dataclass(frozen=True)
class Stored:
    """One input as it was given, and what the run made of it."""

    key: str
    clip: Clip
    result: Prediction | Failure


class RunStore:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.audits = Audits(connection)
        self._db = connection

    def provenance(self) -> Provenance | None:
        stored = database.get_fact(self._db, "provenance")
        return Provenance.model_validate(stored) if stored else None

    def binding_provenance(self) -> Provenance | None:
        """A run that has no answer yet holds nobody to its settings."""
        query = "SELECT 1 FROM results WHERE status = 'ok' UNION ALL SELECT 1 FROM segments LIMIT 1"
        return self.provenance() if self._db.execute(query).fetchone() else None

    def refuse_if_other(self, provenance: Provenance) -> None:
        stored = self.binding_provenance()
        if stored and (differences := stored.differences(provenance)):
            raise SetupError(
                f"{self.folder} holds a run with other settings ({'; '.join(differences)}); "
                "repeat those, or choose another --out"
            )

    def begin(
        self, provenance: Provenance, inputs: Mapping[str, Clip], index_labels: Sequence[str] | None
    ) -> None:
        """`inputs` are by key. Results of earlier inputs are kept."""
        self.refuse_if_other(provenance)
        keys = [key for (key,) in self._db.execute("SELECT key FROM inputs ORDER BY position")]
        if keys == list(inputs) and provenance == self.provenance():
            return
        rows = (
            (key, clip.name, os.fsencode(clip.whereabouts() or ""), clip.text)
            for key, clip in inputs.items()
        )
        times = ((key, clip.start, clip.end) for key, clip in inputs.items() if clip.is_stretch)
        with self._db:
            if not self.binding_provenance():  # they may rest on other settings
                self._db.execute("DELETE FROM plans")
            database.set_fact(self._db, "provenance", provenance.model_dump())
            database.set_fact(self._db, "index_labels", index_labels)
            self._db.execute(_NOT_EXPORTED)
            self._db.execute("DELETE FROM inputs")
            self._db.executemany("INSERT INTO inputs VALUES (NULL, ?, ?, ?, ?)", rows)
            self._db.execute("DELETE FROM stretches")
            self._db.executemany("INSERT INTO stretches VALUES (?, ?, ?)", times)

    def note_models(self, models: Mapping[str, ModelUsed]) -> None:
        if models and (stored := self.provenance()):
            stored = stored.model_copy(update={"models": stored.models | dict(models)})
            with self._db:
                database.set_fact(self._db, "provenance", stored.model_dump())
                self._db.execute(_NOT_EXPORTED)

    def index_labels(self) -> list[str] | None:
        labels: list[str] | None = database.get_fact(self._db, "index_labels")
        return labels

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM inputs").fetchone()[0])

    def answered(self) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM results WHERE status = 'ok'")}

    def save(self, key: str, result: Prediction | Failure) -> None:
        """An answer that lacks a segment or a vote does not count as one, so it is tried again."""
        status = (
            "partial" if isinstance(result, Prediction) and not result.is_whole else result.status
        )
        row = (key, status, result.model_dump_json())
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", row)
            self._db.execute("DELETE FROM audits WHERE key = ?", (key,))
            self._db.execute(_NOT_EXPORTED)
            for table in ("plans", "segments") if status == "ok" else ():
                self._db.execute(f"DELETE FROM {table} WHERE key = ?", (key,))

    def exported(self) -> str | None:
        """What `note_exported` was given, unless the run has changed since."""
        files: str | None = database.get_fact(self._db, "exported")
        return files

    def note_exported(self, files: str) -> None:
        with self._db:
            database.set_fact(self._db, "exported", files)

    def own_table(self) -> OwnTable | None:
        stored = database.get_fact(self._db, "timeline")
        return OwnTable.model_validate(stored) if stored else None

    def note_own_table(self, own: OwnTable | None) -> None:
        with self._db:
            database.set_fact(self._db, "timeline", own and own.model_dump())

    def verdicts(self) -> Iterator[tuple[str, list[str] | None, float | None, bool | None]]:
        """Each input's name, labels, confidence and `in_index`, far faster than whole results."""
        query = (
            "SELECT name, json_extract(record, '$.labels', '$.confidence', '$.in_index') "
            "FROM inputs LEFT JOIN results USING (key) ORDER BY position"
        )
        for name, fields in self._db.execute(query).fetchall():
            yield name, *json.loads(fields or "[null, null, null]")

    def shares_left(self) -> dict[str, float]:
        """Of each long recording that was begun, by its key."""
        query = (
            "SELECT key, 1 - 1.0 * count(*) / json_array_length(plan) "
            "FROM plans JOIN segments USING (key) GROUP BY key"
        )
        return dict(self._db.execute(query))

    def journal(self, key: str, progress: Progress) -> Unfinished:
        return Unfinished(self._db, str(FORMAT.file(self.folder)), key, progress)

    def results(self, only: str | None = None) -> Iterator[Prediction | Failure]:
        return (one.result for one in self.stored(only))

    def stored(self, only: str | None = None) -> Iterator[Stored]:
        """One for each input, in input order; or `only` that of one name."""
        named = "" if only is None else "AND name = ?"
        query = f"{_STORED} WHERE position > ? {named} ORDER BY position LIMIT {_PAGE}"
        position, names = 0, [] if only is None else [only]
        # A page at a time, so that a slow reader never holds up a run that is still writing.
        while page := self._db.execute(query, [position, *names]).fetchall():
            position = page[-1][0]
            yield from (_stored(*row[1:]) for row in page)

    def stored_by_file(self) -> Iterator[Stored]:
        """In input order, but with each file's inputs together."""
        query = (
            "SELECT position FROM inputs ORDER BY CASE length(path) WHEN 0 THEN position "
            "ELSE min(position) OVER (PARTITION BY path) END, position"
        )
        for position in self._db.execute(query).fetchall():
            (row,) = self._db.execute(f"{_STORED} WHERE position = ?", position).fetchall()
            yield _stored(*row[1:])


def _stored(
    key: str,
    name: str,
    path: bytes,
    text: str | None,
    start: float | None,
    end: float | None,
    record: str | None,
) -> Stored:
    clip = Clip(name, Path(os.fsdecode(path)) if path else None, text, start=start, end=end)
    unread = f"{name}: {UNREAD}"
    result = RESULT.validate_json(record) if record else Failure.of(clip, unread, retry=True)
    return Stored(key, clip, result)


@contextmanager
def writing_run(
    folder: Path, before_migrating: Callable[[RunStore], None] = lambda _: None
) -> Iterator[RunStore]:
    with database.writing(
        folder, FORMAT, lambda old: before_migrating(RunStore(folder, old))
    ) as connection:
        yield RunStore(folder, connection)


def hand_over_table(folder: Path, inputs: Sequence[Path]) -> None:
    """A run's own timeline, once it is given as an input, is the user's and is never removed."""
    given = {one.resolve() for one in inputs if one.name.startswith(Path(TABLE).stem)}
    if given and FORMAT.file(folder).is_file():
        with writing_run(folder) as store:
            if (own := store.own_table()) and (folder / own.file).resolve() in given:
                store.note_own_table(None)


@contextmanager
def reading_run(folder: Path) -> Iterator[RunStore]:
    with database.reading(folder, FORMAT) as connection:
        yield RunStore(folder, connection)

"""The SQLite file inside a job's folder: versioned, with one writer at a time.

A writer migrates an older file in one transaction. A reader never changes it: it migrates a private
copy of just the tables that the steps change, and reads the others where they lie.
"""

import json
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from cueboard.core.errors import SetupError, first_line
from cueboard.core.output_folder import OutputFolder, writing_to
from cueboard.formats.migrations import Migrations

_REPORTED = ("run.sqlite", "track.sqlite")  # of a folder with both, `report` could open only one


@dataclass(frozen=True)
class MigrationStep:
    apply: Callable[[sqlite3.Connection], None]
    """It must not commit, which `executescript` and `with connection` do."""
    changes: tuple[str, ...]
    """Every table that it alters, writes to or drops."""


@dataclass(frozen=True)
class Format:
    kind: str
    tables: str
    """As they are today."""
    migrations: Migrations[MigrationStep] = field(default_factory=Migrations)
    exports: Sequence[str] = ()
    """What the job writes beside the database."""

    @property
    def version(self) -> int:
        return self.migrations.version

    def file(self, folder: Path) -> Path:
        return folder / f"{self.kind}.sqlite"


@contextmanager
def reading(folder: Path, form: Format, *, frozen: bool = False) -> Iterator[sqlite3.Connection]:
    """While a `frozen` reader is open, it sees one state of the file and writers wait for it."""
    with _attached(folder, form) as database:
        database.execute("BEGIN")
        steps = form.migrations.since(_version(database, "stored"), form.file(folder))
        for table in {table for step in steps for table in step.changes}:
            query = "SELECT sql FROM stored.sqlite_master WHERE type = 'table' AND name = ?"
            for (definition,) in database.execute(query, (table,)).fetchall():
                database.execute(definition)  # in `main`, where a bare name is looked up first
                database.execute(f"INSERT INTO main.{table} SELECT * FROM stored.{table}")
        _apply(steps, database, form.file(folder))
        if not frozen:
            database.commit()
        database.execute("PRAGMA query_only = ON")
        yield database


@contextmanager
def writing(
    folder: Path, form: Format, before_migrating: Callable[[sqlite3.Connection], None] | None = None
) -> Iterator[sqlite3.Connection]:
    """A job that `before_migrating` refuses leaves the folder to the version that made it."""
    path = form.file(folder)
    rivals = _REPORTED if path.name in _REPORTED else ()
    with (
        OutputFolder(form.kind, [path.name], form.exports, rivals).claimed(folder),
        stopping(str(path)),
        closing(sqlite3.connect(uri_of(path.resolve()), uri=True, timeout=60)) as database,
    ):
        if _version(database) == 0:
            database.executescript(
                "BEGIN; CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);"
                f"{form.tables}; PRAGMA user_version = {form.version}; COMMIT;"
            )
        if before_migrating and _version(database) < form.version:
            with reading(folder, form) as old:
                before_migrating(old)
        _migrate(database, form, path)
        yield database


def copy(folder: Path, form: Format, into: sqlite3.Connection) -> None:
    """Replaces all that `into` holds by the folder's database, in today's format."""
    with _attached(folder, form) as source:
        form.migrations.since(_version(source, "stored"), form.file(folder))  # refuses a later one
        source.backup(into, name="stored")
    _migrate(into, form, form.file(folder))


def read_blob(database: sqlite3.Connection, table: str, column: str, row: int) -> bytes:
    """For a reader. SELECT would hold it in memory twice."""
    copied = database.execute("SELECT 1 FROM main.sqlite_master WHERE name = ?", (table,))
    schema = "main" if copied.fetchall() else "stored"
    with database.blobopen(table, column, row, readonly=True, name=schema) as blob:
        return blob.read()


def get_fact(database: sqlite3.Connection, key: str) -> Any:
    row = database.execute("SELECT value FROM facts WHERE key = ?", (key,)).fetchone()
    return json.loads(row[0]) if row else None


def set_fact(database: sqlite3.Connection, key: str, value: object) -> None:
    database.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (key, json.dumps(value)))


@contextmanager
def stopping(file: str) -> Iterator[None]:
    """A database's fault, such as a full disk, stops the job and is no clip's failure."""
    try:
        yield
    except sqlite3.Error as error:
        raise SetupError(f"{file}: {error}") from error


def uri_of(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share's stays in the path: file:////nas/x."""
    # A drive or share in its extended form (\\?\...), which resolve() keeps, is the same place.
    place = re.sub(r"^//\?/(UNC/)?", lambda found: "//" if found[1] else "", path.as_posix())
    root = "" if place.startswith("/") else "/"
    return f"file://{root}{quote(os.fsencode(place), safe='/:')}"


@contextmanager
def _attached(folder: Path, form: Format) -> Iterator[sqlite3.Connection]:
    """A temporary database, with the folder's as its schema `stored`."""
    if not (path := form.file(folder)).is_file():
        raise SetupError(f"{folder} is not a cueboard {form.kind}: it has no {path.name}")
    journal = Path(f"{path.resolve()}-journal")
    with stopping(str(path)), ExitStack() as stack:
        # It is entered first so that it is removed last, when its file is closed.
        scratch = stack.enter_context(ExitStack())
        database = stack.enter_context(closing(sqlite3.connect("", uri=True, timeout=60)))
        try:
            _attach(database, path)
        except sqlite3.OperationalError as error:
            if not journal.exists() or error.sqlite_errorname == "SQLITE_BUSY":
                raise
            # A killed writer's work must be rolled back, and this folder is read-only.
            spare = Path(scratch.enter_context(TemporaryDirectory()))
            with writing_to(spare):
                shutil.copyfile(journal, spare / f"{path.name}-journal")
                _attach(database, shutil.copyfile(path, spare / path.name))
        if _version(database, "stored") == 0:
            raise SetupError(f"{folder}: this {form.kind} was never started; make it again")
        yield database


def _attach(database: sqlite3.Connection, path: Path) -> None:
    # `rw` can recover from a kill, and falls back to `ro` by itself.
    database.execute("ATTACH ? AS stored", (f"{uri_of(path.resolve())}?mode=rw",))


def _migrate(database: sqlite3.Connection, form: Format, path: Path) -> None:
    if steps := form.migrations.since(_version(database), path):
        with database:
            database.execute("BEGIN IMMEDIATE")
            _apply(steps, database, path)
            database.execute(f"PRAGMA user_version = {form.version}")


def _apply(steps: Sequence[MigrationStep], database: sqlite3.Connection, path: Path) -> None:
    for step in steps:
        try:
            step.apply(database)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise SetupError(f"{path} is damaged ({first_line(error)})") from error
        assert database.in_transaction


def _version(database: sqlite3.Connection, schema: str = "main") -> int:
    return int(database.execute(f"PRAGMA {schema}.user_version").fetchone()[0])

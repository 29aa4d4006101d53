"""The SQLite file inside a run or index folder: versioned, with one writer at a time."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout

from cueboard.core.errors import SetupError, first_line

_REPORTED_KINDS = ("run", "track")


@dataclass(frozen=True)
class Format:
    kind: str
    version: int
    tables: str

    def file(self, folder: Path) -> Path:
        return folder / f"{self.kind}.sqlite"


@contextmanager
def reading(folder: Path, form: Format) -> Iterator[sqlite3.Connection]:
    if not form.file(folder).is_file():
        raise SetupError(f"{folder} is not a cueboard {form.kind}: it has no {form.kind}.sqlite")
    with _connected(folder, form, "rw") as database:  # read-only cannot recover from a kill
        if _version(database) == 0:
            raise SetupError(f"{folder}: this {form.kind} was never started; make it again")
        yield database


@contextmanager
def writing(folder: Path, form: Format) -> Iterator[sqlite3.Connection]:
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # The system drops this lock when its holder dies, so a kill leaves nothing stale.
            stack.enter_context(FileLock(folder / ".lock", timeout=0))
        except Timeout as error:
            raise SetupError(
                f"{folder} is in use by another process; wait for it, or name another folder"
            ) from error
        except OSError as error:
            raise SetupError(
                f"{folder} cannot be used as a folder ({first_line(error)}); name another"
            ) from error
        database = stack.enter_context(_connected(folder, form, "rwc"))
        if _version(database) == 0:
            database.executescript(
                "BEGIN; CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);"
                f"{form.tables}; PRAGMA user_version = {form.version}; COMMIT;"
            )
        yield database


def refuse_if_taken(folder: Path, form: Format, exports: Sequence[str]) -> None:
    """A new job overwrites no file, and shares no folder with one that `report` would also open."""
    if form.file(folder).exists():
        return
    for kind in _REPORTED_KINDS:
        if replace(form, kind=kind).file(folder).exists():
            raise SetupError(f"{folder} holds a {kind}; choose another --out")
    for name in exports:
        if (folder / name).exists():
            raise SetupError(f"{folder / name} would be overwritten; choose another --out")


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
def _connected(folder: Path, form: Format, mode: str) -> Iterator[sqlite3.Connection]:
    path = form.file(folder)
    address = f"{uri_of(path.resolve())}?mode={mode}"
    with stopping(str(path)), closing(sqlite3.connect(address, uri=True, timeout=60)) as database:
        if (found := _version(database)) > form.version:
            raise SetupError(
                f"{path} has format {found}, and this cueboard reads up to {form.version}; "
                "upgrade cueboard"
            )
        yield database


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])

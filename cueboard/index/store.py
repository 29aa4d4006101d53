"""An index on disk: clips as they are encoded, and the searchable form made from them."""

import sqlite3
import zipfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from cueboard.core.errors import SetupError, first_line
from cueboard.core.records import Floats, Integers
from cueboard.formats import database
from cueboard.index import arrays
from cueboard.index.contents import Catalogue, Contents
from cueboard.index.entry import EncoderUsed, Entry, Vectors
from cueboard.index.migrations import MIGRATIONS
from cueboard.index.summary import IndexSummary
from cueboard.media.segments import LONGEST_SEGMENT

FORMAT = database.Format(
    "index",
    """
    CREATE TABLE encoded (clip TEXT, part INTEGER, entry TEXT NOT NULL, PRIMARY KEY (clip, part));
    CREATE TABLE vectors (
        clip TEXT, channel TEXT, part INTEGER, vector BLOB NOT NULL,
        PRIMARY KEY (clip, channel, part)
    );
    CREATE TABLE arrays (name TEXT PRIMARY KEY, npz BLOB NOT NULL)
    """,
    MIGRATIONS,
)
_EMPTY = "empty"
STARTER = Path(__file__).parent / "starter"

Part = tuple[str, int]  # a clip's key, and which of its segments


class IndexWriter:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def encoders(self) -> dict[str, EncoderUsed]:
        stored = database.get_fact(self._db, "encoders") or {}
        return {channel: EncoderUsed.model_validate(used) for channel, used in stored.items()}

    def encoded_clips(self) -> set[str]:
        return {clip for (clip,) in self._db.execute("SELECT DISTINCT clip FROM encoded")}

    def add(
        self,
        clips: Mapping[str, tuple[Entry, Sequence[Vectors]]],
        encoders: Mapping[str, EncoderUsed],
    ) -> None:
        with self._db:
            database.set_fact(
                self._db, "encoders", {c: e.model_dump() for c, e in encoders.items()}
            )
            for clip, (entry, parts) in clips.items():
                for part, vectors in enumerate(parts):
                    row = (clip, part, entry.model_dump_json())
                    self._db.execute("INSERT OR REPLACE INTO encoded VALUES (?, ?, ?)", row)
                    self._db.executemany(
                        "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)",
                        [(clip, c, part, v.astype("<f2").tobytes()) for c, v in vectors.items()],
                    )

    def entries(self, clips: Sequence[str]) -> dict[Part, Entry]:
        """In the order of their content, so that no fit depends on names or on the rows' order."""
        query = "SELECT part, entry FROM encoded WHERE clip = ?"
        found = [
            ((clip, part), Entry.model_validate_json(entry))
            for clip in clips
            for part, entry in self._db.execute(query, (clip,))
        ]
        found.sort(key=lambda one: (one[1].identity.content, one[0][1], one[1].labels, one[1].name))
        return dict(found)

    def channels(self, parts: Sequence[Part]) -> dict[str, Integers]:
        """Which of the parts have each channel."""
        stored = set(self._db.execute("SELECT clip, part, channel FROM vectors"))
        having = {
            channel: np.flatnonzero([(*part, channel) in stored for part in parts])
            for channel in sorted({channel for *_, channel in stored})
        }
        return {channel: numbers for channel, numbers in having.items() if numbers.size}

    def vectors(self, channel: str, parts: Sequence[Part], numbers: Integers) -> Floats:
        query = "SELECT vector FROM vectors WHERE clip = ? AND part = ? AND channel = ?"
        rows = (self._db.execute(query, (*parts[n], channel)).fetchone()[0] for n in numbers)
        return np.stack([np.frombuffer(row, "<f2") for row in rows], dtype=np.float32)

    def clips_of(self, catalogue: Catalogue) -> list[str]:
        """The stored clips that a catalogue lists."""
        listed = set(catalogue)
        stored = self._db.execute("SELECT clip, entry FROM encoded WHERE part = 0 ORDER BY clip")
        return [clip for clip, entry in stored if Entry.model_validate_json(entry) in listed]

    def keep_only(self, clips: Collection[str]) -> None:
        self._drop(self.encoded_clips().difference(clips))
        self._db.execute("VACUUM")  # or what was deleted could still be read from the file

    def drop_long_recordings(self) -> None:
        """Earlier versions stored each of their segments under the whole one's label."""
        query = (
            "SELECT clip FROM encoded WHERE part OR json_extract(entry, '$.identity.seconds') > ?"
        )
        self._drop({clip for (clip,) in self._db.execute(query, (LONGEST_SEGMENT,))})

    def _drop(self, clips: Collection[str]) -> None:
        with self._db:
            for table in ("encoded", "vectors"):
                query = f"DELETE FROM {table} WHERE clip = ?"
                self._db.executemany(query, ((clip,) for clip in clips))

    def publish(self, contents: Contents | None) -> None:
        """Replaces the searchable form in one transaction, so readers see the old or the new."""
        with self._db:
            self._db.execute("DELETE FROM arrays")
            rows = arrays.packed(contents) if contents else ()
            self._db.executemany("INSERT INTO arrays VALUES (?, ?)", rows)
            summary = contents.summary.model_dump() if contents else _EMPTY
            database.set_fact(self._db, "summary", summary)


def read_index(folder: Path) -> Contents:
    if (contents := read_index_if_any(folder)) is None:
        raise SetupError(f"{folder} is an empty index")
    return contents


def read_index_if_any(folder: Path) -> Contents | None:
    """None for an empty one, which a repair without precedent leaves."""
    with database.reading(folder, FORMAT, frozen=True) as db:  # it may be being rebuilt
        if (stored := database.get_fact(db, "summary")) is None:
            raise SetupError(f"{folder} is unfinished; run `cueboard index build` again to resume")
        if stored == _EMPTY:
            return None

        def read(name: str) -> bytes:
            (row,) = db.execute("SELECT rowid FROM arrays WHERE name = ?", (name,)).fetchone()
            return database.read_blob(db, "arrays", "npz", row)

        try:
            return arrays.unpacked(IndexSummary.model_validate(stored), read)
        except (KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise SetupError(
                f"{folder} is damaged ({first_line(error)}); build it again in a new folder"
            ) from error

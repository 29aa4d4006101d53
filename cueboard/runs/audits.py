"""A run's audits in its database. A verification replaces the last one only once it is whole."""

import sqlite3
from collections.abc import Iterable, Iterator

from cueboard.formats import database
from cueboard.verify.blame import Blame, add_up
from cueboard.verify.findings import Audit, Verification


class Audits:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def is_set_aside(self, key: str, basis: str) -> bool:
        """Whether an interrupted verification got to this answer, on the same terms."""
        query = "SELECT 1 FROM unfinished_audits WHERE key = ? AND basis = ?"
        return self._db.execute(query, (key, basis)).fetchone() is not None

    def set_aside(self, audits: Iterable[tuple[str, str, Audit]]) -> None:
        """Each with its input's key, and a hash of all that it rests on."""
        rows = (
            (key, basis, audit.model_dump_json(exclude_computed_fields=True))
            for key, basis, audit in audits
        )
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO unfinished_audits VALUES (?, ?, ?)", rows)

    def finish(self, verification: Verification) -> None:
        with self._db:
            self._db.execute("DELETE FROM audits")
            self._db.execute(
                "INSERT INTO audits SELECT key, record "
                "FROM unfinished_audits JOIN inputs USING (key)"
            )
            self._db.execute("DELETE FROM unfinished_audits")
            database.set_fact(self._db, "verification", verification.model_dump(mode="json"))

    def of(self, key: str) -> Audit | None:
        row = self._db.execute("SELECT record FROM audits WHERE key = ?", (key,)).fetchone()
        return Audit.model_validate_json(row[0]) if row else None

    def __iter__(self) -> Iterator[Audit]:
        """In input order, and a page at a time, as results are read."""
        query = (
            "SELECT position, record FROM inputs JOIN audits USING (key) "
            "WHERE position > ? ORDER BY position LIMIT 256"
        )
        position = 0
        while page := self._db.execute(query, (position,)).fetchall():
            position = page[-1][0]
            yield from (Audit.model_validate_json(record) for _, record in page)

    def blame(self) -> Blame | None:
        """None if the run was never verified."""
        if (stored := database.get_fact(self._db, "verification")) is None:
            return None
        verification = Verification.model_validate(stored)
        inputs, covered = self._db.execute(
            "SELECT count(*), count(record) FROM inputs LEFT JOIN audits USING (key)"
        ).fetchone()
        return add_up(self, verification, stale=not inputs == covered == verification.inputs)

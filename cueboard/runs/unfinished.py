"""A long recording's plan and finished segments, kept in the run until all of it is read."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from cueboard.core.progress import Progress
from cueboard.formats import database
from cueboard.media.segments import Segment
from cueboard.pipeline.journal import Journal
from cueboard.pipeline.prediction import Failure, Prediction

_PLAN = TypeAdapter(tuple[Segment, ...])


@dataclass
class Unfinished(Journal):
    """One input's `Journal`."""

    db: sqlite3.Connection
    file: str
    key: str
    progress: Progress
    _counted: set[int] | None = None

    def planned(self) -> Sequence[Segment]:
        with database.stopping(self.file):
            row = self.db.execute("SELECT plan FROM plans WHERE key = ?", (self.key,)).fetchone()
        return _PLAN.validate_json(row[0]) if row else ()

    def finished(self) -> Mapping[int, Prediction | None]:
        with database.stopping(self.file):
            rows = self.db.execute("SELECT number, record FROM segments WHERE key = ?", (self.key,))
            return {n: Prediction.model_validate_json(one) if one else None for n, one in rows}

    def begin(self, segments: Sequence[Segment]) -> None:
        with database.stopping(self.file), self.db:
            plan = _PLAN.dump_json(tuple(segments)).decode()
            self.db.execute("INSERT OR IGNORE INTO plans VALUES (?, ?)", (self.key, plan))
        if self._counted is None:  # it begins again if a Ray worker dies
            self._counted = set(self.finished())
            self.progress.add_steps(len(segments), done=len(self._counted))

    def keep(self, number: int, result: Prediction | Failure | None) -> None:
        if not (isinstance(result, Failure) or (result and result.failed_votes)):  # tried again
            row = (self.key, number, result and result.model_dump_json())
            with database.stopping(self.file), self.db:
                self.db.execute("INSERT INTO segments VALUES (?, ?, ?)", row)
        if self._counted is not None and number not in self._counted:
            self._counted.add(number)
            self.progress.advance(added=True)

"""The steps from each earlier format of a run to the next."""

import sqlite3

from cueboard.formats import database
from cueboard.formats.migrations import Migrations


def _tabulate_stretches(db: sqlite3.Connection) -> None:
    """Format 1 kept a stretch's times among the facts, under "times of " and its input's key."""
    db.execute("CREATE TABLE stretches (key TEXT PRIMARY KEY, start REAL, end REAL)")
    db.execute(
        "INSERT INTO stretches "
        "SELECT substr(key, 10), json_extract(value, '$[0]'), json_extract(value, '$[1]') "
        "FROM facts WHERE key LIKE 'times of %'"
    )
    db.execute("DELETE FROM facts WHERE key LIKE 'times of %'")


MIGRATIONS = Migrations([database.MigrationStep(_tabulate_stretches, changes=("facts",))])

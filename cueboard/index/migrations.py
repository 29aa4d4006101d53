"""The steps from each earlier format of an index to the next."""

import sqlite3

from cueboard.formats import database
from cueboard.formats.migrations import Migrations

_RECIPES_OF_1 = {
    "voice": {"layers": 9},
    "face": {"faces": 3, "margin": 0.1, "detail": 48, "patches": 12, "bands": 3},
    "words": {"tokens": 256},
    "description": {},
    "picture": {},
}


def _record_recipes(db: sqlite3.Connection) -> None:
    """Format 1 had one recipe for each channel, and left it to the code."""
    encoders, summary = (database.get_fact(db, key) for key in ("encoders", "summary"))
    summarised = summary["encoders"] if isinstance(summary, dict) else {}  # if empty or unfinished
    for channel, used in (*(encoders or {}).items(), *summarised.items()):
        used["recipe"] = _RECIPES_OF_1[channel]
    for key, value in (("encoders", encoders), ("summary", summary)):
        if value:
            database.set_fact(db, key, value)


MIGRATIONS = Migrations([database.MigrationStep(_record_recipes, changes=("facts",))])

"""A track folder: its database, and the exports that are made from it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cueboard.backbone import remembered
from cueboard.core.cost import Cost, Meter
from cueboard.core.errors import SetupError
from cueboard.core.records import ModelUsed, Record
from cueboard.core.textfile import replacing
from cueboard.core.turns import Turn
from cueboard.dialogue.track.persona import Persona
from cueboard.dialogue.track.records import TurnState
from cueboard.formats import database
from cueboard.runs.export import json_line

STATES, SUMMARY = "states.jsonl", "track.json"
FORMAT = database.Format(
    "track",
    f"CREATE TABLE dialogues (key TEXT PRIMARY KEY, record TEXT); {remembered.FORMAT.tables}",
    exports=(STATES, SUMMARY),
)


class Terms(Record):
    """What the states depend on, besides the words."""

    settings: dict[str, Any]
    prompts: str
    persona: Persona | None
    models: dict[str, ModelUsed]


class Step(Record):
    turn: Turn
    state: TurnState | None
    """None where nobody is tracked."""


class Tracked(Record):
    name: str
    steps: tuple[Step, ...]
    error: str | None = None
    """Why it ends early."""


class TrackSummary(Record):
    format: int
    dialogues: int
    states: int
    failed: tuple[str, ...]
    """A message for each dialogue that is not tracked to its end."""
    malformed: int
    seconds_a_turn: float
    """Of the model's time, without `bias`, which is spent once."""
    cost: dict[str, Cost]
    terms: Terms | None


class TrackStore:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder, self.connection = folder, connection

    def terms(self) -> Terms | None:
        """A folder without states holds nobody to its terms."""
        query = "SELECT 1 FROM dialogues WHERE json_array_length(record, '$.steps') LIMIT 1"
        if not self.connection.execute(query).fetchone():
            return None
        return Terms.model_validate(database.get_fact(self.connection, "terms"))

    def refuse_if_other(self, terms: Terms) -> None:
        stored = self.terms() or terms
        if other := [name for name, value in stored if value != getattr(terms, name)]:
            raise SetupError(
                f"{self.folder} holds states that were made with other {' and '.join(other)} "
                f"(see {SUMMARY}); repeat those, or choose another --out"
            )

    def begin(self, terms: Terms, names: dict[str, str]) -> None:
        """`names` are by key. Dialogues of earlier inputs are kept."""
        self.refuse_if_other(terms)
        with self.connection:
            database.set_fact(self.connection, "terms", terms.model_dump())
            database.set_fact(self.connection, "inputs", names)

    def finished(self) -> set[str]:
        query = "SELECT key FROM dialogues WHERE json_extract(record, '$.error') IS NULL"
        return {key for (key,) in self.connection.execute(query)}

    def save(self, key: str, tracked: Tracked) -> None:
        with self.connection:
            row = key, tracked.model_dump_json()
            self.connection.execute("INSERT OR REPLACE INTO dialogues VALUES (?, ?)", row)

    def dialogues(self) -> Iterator[Tracked]:
        for key, name in (database.get_fact(self.connection, "inputs") or {}).items():
            query = "SELECT record FROM dialogues WHERE key = ?"
            if row := self.connection.execute(query, (key,)).fetchone():
                yield Tracked.model_validate_json(row[0])
            else:
                yield unfinished(name, ())

    def states(self) -> Iterator[TurnState]:
        return (step.state for one in self.dialogues() for step in one.steps if step.state)

    def summary(self) -> TrackSummary:
        errors, meter, states, malformed, seconds = [], Meter(), 0, 0, 0.0
        for tracked in self.dialogues():
            errors.append(tracked.error)
            for state in (step.state for step in tracked.steps if step.state):
                states, malformed = states + 1, malformed + len(state.malformed)
                seconds += state.seconds
                for stage, cost in state.cost.items():
                    meter.add(stage, cost)
        return TrackSummary(
            format=FORMAT.version,
            dialogues=len(errors),
            states=states,
            failed=tuple(filter(None, errors)),
            malformed=malformed,
            seconds_a_turn=round(seconds / max(states, 1), 3),
            cost=meter.stages,
            terms=self.terms(),
        )

    def export(self) -> None:
        with replacing(self.folder / STATES) as lines:
            lines.writelines(map(json_line, self.states()))
        with replacing(self.folder / SUMMARY) as stream:
            stream.write(self.summary().model_dump_json(indent=2) + "\n")


def unfinished(name: str, steps: Sequence[Step], cause: object = "it is not finished") -> Tracked:
    error = f"dialogue {name}: {cause}; run the same command again"
    return Tracked(name=name, steps=tuple(steps), error=error)


def is_track(folder: Path) -> bool:
    return FORMAT.file(folder).is_file()


@contextmanager
def writing_track(folder: Path) -> Iterator[TrackStore]:
    with database.writing(folder, FORMAT) as connection:
        yield TrackStore(folder, connection)


@contextmanager
def reading_track(folder: Path) -> Iterator[TrackStore]:
    with database.reading(folder, FORMAT) as connection:
        yield TrackStore(folder, connection)

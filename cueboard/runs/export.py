"""A run's results as JSON Lines and CSV, and its totals as JSON."""

import csv
import re
from collections import Counter

from pydantic import Field

from cueboard.core.cost import Cost, Meter
from cueboard.core.records import Record, digest
from cueboard.core.textfile import replacing
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.runs.cells import COLUMNS, TIMELINE_COLUMNS, cells
from cueboard.runs.provenance import Provenance
from cueboard.runs.store import EXPORTS, FORMAT, RunStore
from cueboard.runs.timeline_table import TABLE, place_table
from cueboard.runs.timelines import FOLDER, writing_timelines


class Summary(Record):
    format: int
    ok: int
    failed: int
    failed_segments: int = 0
    """In recordings that are `ok`, and have their answers from the rest."""
    failed_votes: dict[str, int] = Field(default_factory=dict, exclude_if=lambda own: not own)
    """For each of a user's sources, the segments on which it went wrong."""
    malformed: int
    """Model answers that were malformed, out of the calls in `cost`."""
    cost: dict[str, Cost]
    provenance: Provenance | None
    timeline: str | None = None
    """The file that holds the long recordings' segments."""


def export(store: RunStore) -> Summary:
    """It writes nothing if neither the run nor those files have changed since it last did."""
    if store.exported() != _files(store):
        _write(store)
        store.note_exported(_files(store))
    return Summary.model_validate_json((store.folder / EXPORTS[-1]).read_bytes())


def _files(store: RunStore) -> str:
    folder, own = store.folder, store.own_table()
    table = own.file if own else TABLE
    paths = [*(folder / name for name in (*EXPORTS, table)), *sorted(folder.glob(f"{FOLDER}/*"))]
    found = ((path.name, path.stat()) for path in paths if path.exists())
    states = (f"{name} {status.st_size} {status.st_mtime_ns}" for name, status in found)
    return digest(*TIMELINE_COLUMNS, *states)


def _write(store: RunStore) -> None:
    lines_path, table_path, summary_path = (store.folder / name for name in EXPORTS)
    # Without the byte-order mark Excel misreads UTF-8.
    with (
        replacing(lines_path) as lines,
        replacing(table_path, "utf-8-sig") as table,
        writing_timelines(store.folder) as timelines,
    ):
        rows = csv.DictWriter(table, COLUMNS, extrasaction="ignore")
        rows.writeheader()
        tally = Tally()
        for stored in store.stored():
            lines.write(json_line(stored.result))
            rows.writerow(cells(stored.result))
            timelines.add(stored.result, stored.clip.path)
            tally.add(stored.result)
    store.note_own_table(
        place_table(store.folder, store.own_table(), drafted=bool(timelines.written))
    )
    with replacing(summary_path) as stream:
        stream.write(tally.summary(store).model_dump_json(indent=2) + "\n")


def summarise(store: RunStore) -> Summary:
    tally = Tally()
    for result in store.results():
        tally.add(result)
    return tally.summary(store)


class Tally:
    def __init__(self) -> None:
        self._counts = {"ok": 0, "failed": 0, "failed_segments": 0, "malformed": 0}
        self._meter, self._failed_votes = Meter(), Counter[str]()

    def add(self, result: Prediction | Failure) -> None:
        self._counts[result.status] += 1
        if isinstance(result, Prediction):
            self._counts["failed_segments"] += len(result.failures)
        self._failed_votes.update(name for one in result.answers for name in one.failed_votes)
        self._counts["malformed"] += len(result.malformed)
        for stage, cost in result.cost.items():
            self._meter.add(stage, cost)

    def summary(self, store: RunStore) -> Summary:
        return Summary(
            format=FORMAT.version,
            cost=self._meter.stages,
            failed_votes=self._failed_votes,
            provenance=store.provenance(),
            timeline=own.file if (own := store.own_table()) else None,
            **self._counts,
        )


def json_line(record: Record) -> str:
    # JSON allows these raw, but readers split lines at some, and terminals obey others.
    line = re.sub(
        "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]",
        lambda m: f"\\u{ord(m[0]):04x}",
        record.model_dump_json(),
    )
    return line + "\n"

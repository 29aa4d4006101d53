"""A run's results as JSON Lines and CSV, and its totals as JSON."""

import csv
import re
from pathlib import Path

from cueboard.cost import Cost, Meter
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.records import Record, digest
from cueboard.runs.cells import COLUMNS, cells
from cueboard.runs.provenance import Provenance
from cueboard.runs.store import EXPORTS, FORMAT, RunStore
from cueboard.runs.timelines import FOLDER, TABLE, writing_timelines
from cueboard.textfile import replacing


class Summary(Record):
    format: int
    ok: int
    failed: int
    malformed: int
    """Model answers that were malformed, out of the calls in `cost`."""
    cost: dict[str, Cost]
    provenance: Provenance | None


def export(store: RunStore) -> Summary:
    """It writes nothing if neither the run nor those files have changed since it last did."""
    if store.exported() != _files(store.folder):
        _write(store)
        store.note_exported(_files(store.folder))
    return Summary.model_validate_json((store.folder / EXPORTS[-1]).read_bytes())


def _files(folder: Path) -> str:
    paths = [*(folder / name for name in (*EXPORTS, TABLE)), *sorted(folder.glob(f"{FOLDER}/*"))]
    found = ((path.name, path.stat()) for path in paths if path.exists())
    return digest(*(f"{name} {status.st_size} {status.st_mtime_ns}" for name, status in found))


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
        for result in store.results():
            lines.write(json_line(result))
            rows.writerow(cells(result))
            timelines.add(result)
            tally.add(result)
    with replacing(summary_path) as stream:
        stream.write(tally.summary(store).model_dump_json(indent=2) + "\n")


def summarise(store: RunStore) -> Summary:
    tally = Tally()
    for result in store.results():
        tally.add(result)
    return tally.summary(store)


class Tally:
    def __init__(self) -> None:
        self._counts = {"ok": 0, "failed": 0, "malformed": 0}
        self._meter = Meter()

    def add(self, result: Prediction | Failure) -> None:
        self._counts[result.status] += 1
        self._counts["malformed"] += len(result.malformed)
        for stage, cost in result.cost.items():
            self._meter.add(stage, cost)

    def summary(self, store: RunStore) -> Summary:
        return Summary(
            format=FORMAT.version,
            cost=self._meter.stages,
            provenance=store.provenance(),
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

"""A run's results as JSON Lines and CSV, and its totals as JSON."""

import csv
import re

from cueboard.cost import Cost, Meter
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.records import Record
from cueboard.runs.cells import COLUMNS, cells
from cueboard.runs.store import EXPORTS, FORMAT, Provenance, RunStore
from cueboard.runs.timelines import writing_timelines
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
    summary = tally.summary(store)
    with replacing(summary_path) as stream:
        stream.write(summary.model_dump_json(indent=2) + "\n")
    return summary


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

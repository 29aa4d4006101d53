"""Search in a very large index, and `eval` and resuming on a very large run."""

import base64
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import cueboard
from cueboard.core.clip import Clip
from cueboard.core.records import digest
from cueboard.formats import database
from cueboard.formats.inputs import gather_clips
from cueboard.formats.manifest import Row
from cueboard.index.contents import Catalogue, Contents, FittedSpace
from cueboard.index.entry import Entry
from cueboard.index.metric import FOLDS, Metric
from cueboard.index.search import Index, Query
from cueboard.index.store import FORMAT, STARTER, IndexWriter, read_index
from cueboard.index.voting import family_codes, label_codes
from cueboard.media.identity import Identity
from cueboard.runs.store import writing_run
from scripts.figures.results_page import Cells
from tests.harness.measured import measured, write_rows

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/synthetic.mp4"
PRECEDENTS, CLIPS, BATCH = 115_000, 20_000, 16


def _identity(number: int, rng: np.random.Generator) -> Identity:
    contour = base64.b64encode(rng.bytes(300)).decode()
    return Identity(content=digest(str(number)), seconds=3.0, contour=contour)


def _large_index(labels: int, rng: np.random.Generator) -> Contents:
    """Random numbers in the shapes that a build gives, as an exact search costs the same on any."""
    starter, names = read_index(STARTER), [f"label {n}" for n in range(labels)]
    entries = [
        Entry(name=str(n), labels=(names[n % labels],), identity=_identity(n, rng))
        for n in range(PRECEDENTS)
    ]
    entries.sort(key=lambda entry: entry.identity.content)
    spaces, base = {}, np.full(labels, 1 / labels, np.float32)
    codes, families = label_codes(base), family_codes(names, base)
    axes = codes.shape[1] + families.shape[1]
    for name, own in starter.spaces.items():
        assert isinstance(own, FittedSpace)
        shape = (1 + FOLDS, len(own.metric.centre) + 1, axes)
        maps = np.broadcast_to(rng.standard_normal(shape[1:], np.float32).astype(np.float16), shape)
        points = rng.standard_normal((PRECEDENTS, axes), np.float32).astype(np.float16)
        metric = Metric(own.metric.centre, own.metric.spread, maps)
        spaces[name] = FittedSpace(
            np.arange(PRECEDENTS),
            points,
            metric,
            own.range,
            replace(own.voting, base=base, codes=codes, families=families),
        )
    summary = starter.summary.model_copy(update={"prior": dict.fromkeys(names, 1 / labels)})
    return Contents(summary, Catalogue.of(entries, names, np.arange(PRECEDENTS) % FOLDS), spaces)


def search(folder: Path) -> Iterator[Cells]:
    rng = np.random.default_rng(0)
    for labels in (7, 800):
        with database.writing(out := folder / f"index-{labels}", FORMAT) as connection:
            IndexWriter(connection).publish(_large_index(labels, rng))
        began = time.perf_counter()
        index = Index(contents := read_index(out))
        spaces = {
            name: one
            for name, one in contents.spaces.items()
            if isinstance(one, FittedSpace) and name != "speaker_voice"
        }
        queries = [
            Query(
                _identity(-n, rng),
                {
                    name: rng.normal(one.metric.centre, one.metric.spread).astype(np.float32)
                    for name, one in spaces.items()
                },
            )
            for n in range(1, 6 * BATCH + 2)
        ]
        index.search([queries.pop()], 5)
        opening, began = time.perf_counter() - began, time.perf_counter()
        found = [
            one
            for n in range(0, len(queries), BATCH)
            for one in index.search(queries[n : n + BATCH], 5)
        ]
        each = (time.perf_counter() - began) / len(queries)
        voice, hits = spaces["voice"], 0
        for query, searched in zip(queries[:BATCH], found, strict=False):
            far = np.sum((voice.points - voice.metric.project(query.vectors["voice"])) ** 2, axis=1)
            hits += len(
                {one.number for one in searched.readings["voice"].neighbours}
                & {*np.argsort(far)[:5]}
            )
        yield (
            f"search of {PRECEDENTS:,} precedents, {labels} labels",
            f"{1000 * each:.1f} ms a clip; recall {hits / 5 / BATCH:.2f}; opens in {opening:.1f} s",
        )


def finished_run(folder: Path) -> Iterator[Cells]:
    """One video's real answer under `full`, stored for each of many rows."""
    rows = [Row(Clip("", EXAMPLE, f"Take {n}!"), ("happy", "sad")[n % 2]) for n in range(CLIPS)]
    manifest, out = write_rows(folder / "many.csv", rows), folder / "many"
    (answer,) = cueboard.run(manifest, out, limit=1, progress=False)
    with writing_run(out) as store:
        for clip in gather_clips([manifest], None):
            store.save(clip.key(), answer.model_copy(update={"name": clip.name}))
    cueboard.run(manifest, out)
    for command in (["eval", out, "--gold", manifest], ["run", manifest, "--out", out]):
        cost = measured(*command)
        assert cost.status == 0
        yield f"`{command[0]}` on {CLIPS:,} stored clips", f"{cost.seconds:.1f} s"

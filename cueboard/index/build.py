"""Building an index from labelled clips."""

import logging
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from cueboard import database
from cueboard.cluster import workers_on
from cueboard.concurrency import together, wait_for
from cueboard.errors import OutageError, SetupError
from cueboard.index.contents import Contents
from cueboard.index.entry import Channel, EncoderUsed, Entry
from cueboard.index.language import ENGLISH_WORDS, all_english
from cueboard.index.store import FORMAT, IndexWriter
from cueboard.index.summary import IndexSummary
from cueboard.progress import Progress
from cueboard.records import Record, digest
from cueboard.runs.manifest import Row
from cueboard.settings import Settings

if TYPE_CHECKING:
    from cueboard.index.row_encoder import Encoded

log = logging.getLogger(__name__)

MAX_ROWS = 500_000
_CLIPS_A_COMMIT = 32


class IndexReport(Record):
    summary: IndexSummary
    failed: tuple[str, ...]
    """A message for each row that could not be read."""
    passed_over: tuple[str, ...]
    """The names of rows with no label or description, or with nothing to encode."""


def build(
    rows: Sequence[Row], out: Path, settings: Settings, *, show_progress: bool
) -> IndexReport:
    usable = keyed([row for row in rows if row.labels or row.description])
    if not usable:
        raise SetupError("no row has labels or a description; add a `labels` column")
    if len(usable) > MAX_ROWS:
        raise SetupError(f"an index holds at most {MAX_ROWS:,} rows; use --limit")
    passed_over = [row.clip.name for row in rows if not (row.labels or row.description)]
    with database.writing(out, FORMAT) as connection:
        writer = IndexWriter(connection)
        failed, empty = encode(usable, get_args(Channel), writer, settings, show=show_progress)
        if not usable.keys() & writer.encoded_clips():
            cause = failed[0] if failed else "no row has speech, a face, words or a description"
            raise SetupError(f"nothing could be indexed ({cause})")
        log.info("Fitting each channel by cross-validation.")
        contents = fit(list(usable), writer)
        writer.publish(contents)
    return IndexReport(
        summary=contents.summary, failed=tuple(failed), passed_over=(*passed_over, *empty)
    )


def keyed(rows: Sequence[Row]) -> dict[str, Row]:
    return {digest(row.clip.key(), row.description, *row.labels): row for row in rows}


def encode(
    rows: Mapping[str, Row],
    channels: Collection[Channel],
    writer: IndexWriter,
    settings: Settings,
    *,
    show: bool,
) -> tuple[list[str], list[str]]:
    """Stores the rows that are not yet stored. Gives the failures, and the empty rows' names."""
    done, used = writer.encoded_clips(), writer.encoders()
    waiting = {key: row for key, row in rows.items() if key not in done}
    if resumed := len(rows) - len(waiting):
        log.info("%d of %d clips are already encoded.", resumed, len(rows))
    if "words" not in used and all_english([row.clip.text for row in rows.values()]):
        encoders = {"words": ENGLISH_WORDS} | settings.encoders
        settings = settings.model_copy(update={"encoders": encoders})
    failed, empty, unsaved = [], [], {}
    with (
        Progress("Indexing", len(rows), resumed, show=show and bool(waiting)) as progress,
        closing(_encoded(list(waiting.values()), settings, dict(used), channels)) as results,
    ):
        try:
            for result, key in zip(results, waiting, strict=True):
                if isinstance(result, str):
                    failed.append(result)
                    log.warning("%s", result)
                elif any(used.setdefault(c, one) != one for c, one in result.encoders.items()):
                    raise SetupError("the Ray workers have different versions of an encoder")
                else:
                    unsaved[key] = result.entry, result.parts
                    empty += [result.entry.name] * (not result.parts)
                if len(unsaved) == _CLIPS_A_COMMIT:
                    writer.add(unsaved, used)
                    unsaved.clear()
                progress.advance()
        finally:
            writer.add(unsaved, used)
    return failed, empty


def _encoded(
    rows: Sequence[Row],
    settings: Settings,
    pinned: Mapping[Channel, EncoderUsed],
    channels: Collection[Channel],
) -> "Generator[Encoded | str]":
    from cueboard.index.row_encoder import RowEncoder  # imports torch, which takes seconds

    make = partial(RowEncoder, settings, pinned, channels)
    if not (settings.ray and rows):
        yield from map(make().encode, rows)
        return
    with workers_on(settings.ray, make) as workers:
        for first in range(0, len(rows), step := _CLIPS_A_COMMIT * len(workers)):
            part = rows[first : first + step]
            try:
                yield from wait_for(
                    together(workers.ask("encode_sent", r, r.clip.to_send()) for r in part)
                )
            except OutageError as error:
                raise SetupError(
                    "the Ray workers keep dying; run the same command again"
                ) from error


def fit(
    clips: Sequence[str], writer: IndexWriter, certainty: Callable[[Entry], float] = lambda _: 1.0
) -> Contents:
    from cueboard.index.learn import learn  # imports FAISS

    entries = writer.entries(clips)
    parts = list(entries)
    encoded = {
        channel: (numbers, partial(writer.vectors, channel, parts))
        for channel, numbers in writer.channels(parts).items()
    }
    return learn(list(entries.values()), encoded, writer.encoders(), certainty)

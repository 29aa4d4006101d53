"""Building an index from labelled clips."""

import logging
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cueboard.core.clip import by_file
from cueboard.core.concurrency import together, wait_for
from cueboard.core.errors import OutageError, SetupError
from cueboard.core.messages import few
from cueboard.core.progress import Progress
from cueboard.core.records import Record, digest
from cueboard.core.settings import IndexSettings
from cueboard.formats import database
from cueboard.formats.manifest import Row
from cueboard.index.contents import Contents
from cueboard.index.entry import EncoderUsed, Entry
from cueboard.index.store import FORMAT, IndexWriter
from cueboard.index.summary import IndexSummary
from cueboard.media.segments import LONGEST_SEGMENT
from cueboard.runs.cluster import workers_on
from cueboard.sources.registry import CHANNELS

if TYPE_CHECKING:
    from cueboard.runs.row_encoder import Encoded

log = logging.getLogger(__name__)

MAX_ROWS = 500_000
_CLIPS_A_COMMIT = 32


class IndexReport(Record):
    summary: IndexSummary
    failed: tuple[str, ...]
    """A message for each row that could not be read."""
    passed_over: tuple[str, ...]
    """The names of rows with no label or description, with nothing to encode, or `too_long`."""
    too_long: tuple[str, ...] = ()
    """The names of rows of over 30 s, for which one label cannot hold throughout."""


@dataclass
class LeftOut:
    failed: list[str] = field(default_factory=list)
    """A message for each. The others are names."""
    empty: list[str] = field(default_factory=list)
    too_long: list[str] = field(default_factory=list)

    def advice(self) -> str | None:
        if not self.too_long:
            return None
        return (
            f"{len(self.too_long)} rows are left out of the index, as one label cannot hold for "
            f"over {LONGEST_SEGMENT:.0f} s: {few(self.too_long)}. Give each labelled stretch a "
            "row with `start` and `end`, as in a run's timeline.csv"
        )


def build(
    rows: Sequence[Row],
    out: Path,
    settings: IndexSettings,
    *,
    limit: int | None = None,
    show_progress: bool,
) -> IndexReport:
    """Rows past the `limit` are not indexed, but keep any vectors that they have."""
    usable, later = (
        keyed([row for row in part if row.labels or row.description])
        for part in (rows[:limit], rows[limit:] if limit else ())
    )
    if not usable:
        raise SetupError("no row has labels or a description; add a `labels` column")
    if len(usable) > MAX_ROWS:
        raise SetupError(f"an index holds at most {MAX_ROWS:,} rows; use --limit")
    blank = [row.clip.name for row in rows[:limit] if not (row.labels or row.description)]
    with database.writing(out, FORMAT) as connection:
        writer = IndexWriter(connection)
        earlier = writer.encoded_clips()
        left_out = encode(usable, list(CHANNELS), writer, settings, show=show_progress)
        if not usable.keys() & writer.encoded_clips():
            nothing = "no row has speech, a face, words or a description"
            cause = left_out.advice() or next(iter(left_out.failed), nothing)
            raise SetupError(f"nothing could be indexed ({cause})")
        if advice := left_out.advice():
            log.warning("%s.", advice)
        log.info("Fitting each channel by cross-validation.")
        contents = fit(list(usable), writer)
        writer.publish(contents)
        if earlier:
            writer.keep_only(usable.keys() | later.keys())
    if waiting := len(earlier & later.keys() - usable.keys()):
        log.warning(
            "%d rows past --limit are not searched, but their names, paths, texts and vectors "
            "stay in %s. "
            "To erase them, take them out of the manifest.",
            waiting,
            out,
        )
    return IndexReport(
        summary=contents.summary,
        failed=tuple(left_out.failed),
        passed_over=(*blank, *left_out.empty, *left_out.too_long),
        too_long=tuple(left_out.too_long),
    )


def keyed(rows: Sequence[Row]) -> dict[str, Row]:
    return {digest(row.clip.key(), row.description, *row.labels): row for row in rows}


def encode(
    rows: Mapping[str, Row],
    channels: Collection[str],
    writer: IndexWriter,
    settings: IndexSettings,
    *,
    show: bool,
) -> LeftOut:
    """Stores the rows that are not yet stored."""
    writer.drop_long_recordings()
    done, used = writer.encoded_clips(), writer.encoders()
    waiting = {
        key: rows[key] for key in by_file(rows, lambda key: rows[key].clip) if key not in done
    }
    if resumed := len(rows) - len(waiting):
        log.info("%d of %d clips are already encoded.", resumed, len(rows))
    texts = [row.clip.text for row in rows.values()]
    suited = {name: CHANNELS[name].model_for(texts) for name in channels if name not in used}
    settings = settings.model_copy(update={"encoders": suited | settings.encoders})
    left_out, unsaved = LeftOut(), {}
    with (
        Progress("Indexing", len(rows), resumed, show=show and bool(waiting)) as progress,
        closing(_encoded(list(waiting.values()), settings, dict(used), channels)) as results,
    ):
        try:
            for result, key in zip(results, waiting, strict=True):
                if isinstance(result, str):
                    left_out.failed.append(result)
                    log.warning("%s", result)
                elif any(used.setdefault(c, one) != one for c, one in result.encoders.items()):
                    raise SetupError("the Ray workers have different versions of an encoder")
                elif result.too_long:
                    left_out.too_long.append(result.entry.name)
                else:
                    unsaved[key] = result.entry, result.parts
                    left_out.empty += [result.entry.name] * (not result.parts)
                if len(unsaved) == _CLIPS_A_COMMIT:
                    writer.add(unsaved, used)
                    unsaved.clear()
                progress.advance()
        finally:
            writer.add(unsaved, used)
    return left_out


def _encoded(
    rows: Sequence[Row],
    settings: IndexSettings,
    pinned: Mapping[str, EncoderUsed],
    channels: Collection[str],
) -> Generator[Encoded | str]:
    from cueboard.runs.row_encoder import RowEncoder  # imports torch, which takes seconds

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
    having = writer.channels(parts)
    encoded = {
        channel: (having[name], partial(writer.vectors, name, parts))
        for name, channel in CHANNELS.items()
        if name in having
    }
    return learn(list(entries.values()), encoded, writer.encoders(), certainty)

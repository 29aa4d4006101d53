"""Building an index from labelled clips."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from cueboard import database
from cueboard.cost import Meter
from cueboard.errors import SetupError
from cueboard.index.contents import Contents
from cueboard.index.entry import Channel, Entry, Vectors
from cueboard.index.language import all_english
from cueboard.index.store import FORMAT, IndexWriter
from cueboard.index.summary import IndexSummary
from cueboard.progress import Progress
from cueboard.records import Record, digest
from cueboard.runs.manifest import Row
from cueboard.settings import Settings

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
    # These import torch, which a refused build need not wait for.
    from cueboard.backbone.defaults import defaults_for
    from cueboard.hardware import find_hardware
    from cueboard.index.encoders import ENGLISH_WORDS, Encoders
    from cueboard.media.senses import Senses
    from cueboard.media.signals import SignalReader

    hardware = find_hardware(settings.device, settings.precision)
    pinned, chosen = writer.encoders(), dict(settings.encoders)
    if "words" not in pinned and all_english([row.clip.text for row in rows.values()]):
        chosen.setdefault("words", ENGLISH_WORDS)
    encoders = Encoders(pinned, chosen, hardware)
    transcriber = settings.transcriber or defaults_for(hardware.free_gb).transcriber
    senses = Senses(hardware, settings.face_detector, transcriber, settings.language)
    reader = SignalReader(senses, () if "words" in channels else ("words",), 1, prosody=False)

    def encoded(row: Row) -> tuple[Entry, list[Vectors]]:
        source = reader.open(row.clip, Meter())
        each = (reader.read(source, segment, Meter()) for segment in source.segments)
        parts = (encoders.encode(signals, channels, row.description) for signals in each)
        entry = Entry(
            name=row.clip.name,
            labels=row.labels,
            description=row.description,
            speaker=row.clip.speaker,
            identity=source.identity,
        )
        return entry, [vectors for vectors in parts if vectors]

    done = writer.encoded_clips()
    waiting = {key: row for key, row in rows.items() if key not in done}
    if resumed := len(rows) - len(waiting):
        log.info("%d of %d clips are already encoded.", resumed, len(rows))
    failed, empty, unsaved = [], [], {}
    with Progress("Indexing", len(rows), resumed, show=show and bool(waiting)) as progress:
        try:
            for key, row in waiting.items():
                try:
                    unsaved[key] = encoded(row)
                except SetupError:
                    raise
                except Exception as error:  # whatever one file does, the others are still indexed
                    failed.append(row.clip.blame(error))
                    log.warning("%s", failed[-1])
                else:
                    empty += [row.clip.name] * (not unsaved[key][1])
                if len(unsaved) == _CLIPS_A_COMMIT:
                    writer.add(unsaved, encoders.used)
                    unsaved.clear()
                progress.advance()
        finally:
            writer.add(unsaved, encoders.used)
    return failed, empty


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

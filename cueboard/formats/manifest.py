"""Manifests: a row for each clip, with its file or words and what is known of it."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cueboard.core.clip import Clip
from cueboard.core.errors import SetupError
from cueboard.core.labels import Cell, parse_labels
from cueboard.core.textfile import printable
from cueboard.core.turns import turn_id
from cueboard.formats import meld
from cueboard.formats.suffixes import STILL_SUFFIXES
from cueboard.formats.table import Cells, Columns, read_table
from cueboard.formats.timeline_rows import as_manifest, is_timeline
from cueboard.formats.times import Notation

# Ours, then MER's and MELD's.
COLUMNS = Columns(
    {
        "name": ("name",),
        "path": ("path",),
        "text": ("text", "english", "subtitle", "chinese", "utterance"),
        "labels": ("labels", "label", "openset", "emotion"),
        "description": ("description", "reason"),
        "speaker": ("speaker",),
        "dialogue": ("dialogue", "dialogue_id", "conversation", "conversation_id"),
        "turn": ("turn", "turn_id", "utterance_id"),
        "start": ("start",),
        "end": ("end",),
    },
    needed=("path", "text"),
)
_WHOLE = re.compile(r"(?<=\d)\.0$")  # a spreadsheet may save 3 as 3.0
NAMED = Columns(COLUMNS.names, needed=("name", "path", "text"))

Times = tuple[float | None, float | None]


@dataclass(frozen=True)
class Row:
    clip: Clip
    label_cell: Cell = ""
    """As written, since the Emotion-Wheel metric has its own rules for reading it."""
    description: str = ""
    alias: str | None = None
    """A MELD row's other name: it is named after its video only where that is at hand."""
    recording: str | None = None
    """The name that a stretch shares with others. Its own name is that with its times."""

    @property
    def labels(self) -> tuple[str, ...]:
        return parse_labels(self.label_cell)


def read_manifest(path: Path, *, timed: bool = True) -> list[Row]:
    """Unless `timed`, a row without a recording may have any times, as they are not read."""
    try:
        table = read_table(path, COLUMNS)
    except SetupError:
        if not (table := _timeline_without_paths(path)):
            raise
        if timed:
            raise SetupError(
                f"{path}: this timeline does not say where its recordings are. Add a `path` "
                "column, or repeat the `run` that made it to get one. As it is, it serves as --gold"
            ) from None
    rows = _of_manifest(path, table, COLUMNS, timed=timed)
    if not any(row.clip.path or row.clip.text for row in rows):
        raise SetupError(f"{path}: no row has a `path` or `text`")
    return rows


def read_rows(path: Path, columns: Columns) -> list[Row]:
    return _of_manifest(path, read_table(path, columns), columns, timed=True)


def _timeline_without_paths(path: Path) -> list[Cells]:
    with suppress(SetupError):
        if (table := read_table(path, NAMED)) and is_timeline(table[0]):
            return table
    return []


def _of_manifest(path: Path, table: list[Cells], columns: Columns, *, timed: bool) -> list[Row]:
    if not table:
        raise SetupError(f"{path}: the manifest has no rows")
    return rows_of(path, meld.with_videos(path, table), columns, timed=timed)


def rows_of(
    manifest: Path, table: Sequence[Cells], columns: Columns, *, timed: bool = True
) -> list[Row]:
    clocked = [cells if timed or columns.text(cells, "path") else {} for cells in table]
    notation = Notation(
        COLUMNS.text(cells, field) for cells in clocked for field in ("start", "end")
    )
    times = [_times(manifest, number, cells, notation) for number, cells in enumerate(clocked, 1)]
    if of_timeline := bool(table) and is_timeline(table[0]):
        table = as_manifest(table, times)
    rows = [_row(manifest, number, cells, columns) for number, cells in enumerate(table, 1)]
    uses = Counter(row.clip.name for row in rows)
    for number, (row, cells, (start, end)) in enumerate(zip(rows, table, times, strict=True)):
        clip = row.clip if (start, end) == (0, None) else replace(row.clip, start=start, end=end)
        unnamed = clip.path and not columns.text(cells, "name")
        if clip.is_stretch and (of_timeline or unnamed or uses[clip.name] > 1):
            clip = replace(clip, name=f"{clip.name}@{clip.times()}")
        shared = of_timeline or clip.name != row.clip.name
        rows[number] = replace(row, clip=clip, recording=row.clip.name if shared else None)
    return rows


def _times(manifest: Path, number: int, cells: Cells, notation: Notation) -> Times:
    def refusal(field: str, cause: object) -> SetupError:
        written = COLUMNS.text(cells, field)[:60]
        return SetupError(f"{manifest}, row {number}: `{field}` is {written!r}, {cause}")

    def seconds(field: str) -> float | None:
        try:
            return notation.seconds(COLUMNS.text(cells, field))
        except ValueError as error:
            raise refusal(field, error) from None

    start, end = seconds("start") or 0.0, seconds("end")
    if start == end == 0 and Path(COLUMNS.text(cells, "path")).suffix.lower() in STILL_SUFFIXES:
        return 0.0, None  # as a run's results have them
    if end is not None and end <= start:
        raise refusal("end", f"which is not after its `start` of {start:g} s")
    return start, end


def _row(manifest: Path, number: int, cells: Cells, columns: Columns) -> Row:
    name, written, text, speaker, description = (
        columns.text(cells, field) for field in ("name", "path", "text", "speaker", "description")
    )
    path = None
    if written[:1] == written[-1:] == '"':  # from Windows' "Copy as path"
        written = written[1:-1]
    if written:
        path = manifest.parent / written
        if "\\" in written and not path.exists():  # saved on Windows
            path = manifest.parent / written.replace("\\", "/")
    name = name or (path.stem if path else f"{manifest.stem}:{number}")
    clip = Clip(
        printable(name),
        path,
        printable(text) or None,
        speaker or None,
        dialogue=_WHOLE.sub("", COLUMNS.text(cells, "dialogue")) or None,
        turn=turn_id(COLUMNS.text(cells, "turn")),
    )
    alias = meld.video_name(cells) if "name" not in cells else None
    if alias == name:
        alias = f"{manifest.stem}:{number}"
    return Row(clip, columns.cell(cells, "labels"), description, alias)

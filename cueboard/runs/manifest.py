"""Manifests: a row for each clip, with its file or words and what is known of it."""

import re
from dataclasses import dataclass
from pathlib import Path

from cueboard.errors import SetupError
from cueboard.media.clip import Clip
from cueboard.runs import meld
from cueboard.scoring.labels import Cell, parse_labels
from cueboard.table import Cells, Columns, read_table
from cueboard.textfile import printable
from cueboard.turns import turn_id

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
    },
    needed=("path", "text"),
)
_WHOLE = re.compile(r"(?<=\d)\.0$")  # a spreadsheet may save 3 as 3.0
NAMED = Columns(COLUMNS.names, needed=("name", "path", "text"))


@dataclass(frozen=True)
class Row:
    clip: Clip
    label_cell: Cell = ""
    """As written, since the Emotion-Wheel metric has its own rules for reading it."""
    description: str = ""
    alias: str | None = None
    """A MELD row's other name: it is named after its video only where that is at hand."""

    @property
    def labels(self) -> tuple[str, ...]:
        return parse_labels(self.label_cell)


def read_manifest(path: Path) -> list[Row]:
    rows = read_rows(path, COLUMNS)
    if not any(row.clip.path or row.clip.text for row in rows):
        raise SetupError(f"{path}: no row has a `path` or `text`")
    return rows


def read_rows(path: Path, columns: Columns) -> list[Row]:
    table = read_table(path, columns)
    if not table:
        raise SetupError(f"{path}: the manifest has no rows")
    table = meld.with_videos(path, table)
    return [row_of(path, number, cells, columns) for number, cells in enumerate(table, 1)]


def row_of(manifest: Path, number: int, cells: Cells, columns: Columns) -> Row:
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

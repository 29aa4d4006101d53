"""MER2025 and MER2026 as downloaded: tables of names beside `video/` and `audio/`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from cueboard.core.clip import Clip
from cueboard.core.errors import SetupError
from cueboard.core.textfile import printable
from cueboard.formats.folders import media_in
from cueboard.formats.manifest import NAMED, Row, read_rows
from cueboard.formats.table import read_table

log = logging.getLogger(__name__)

Purpose = Literal["run", "index", "gold"]

_SUBTITLES = "subtitle_chieng.csv"
_HUMAN = ("track2_train_ovmerd.csv", "track2_train_human.csv")
_MACHINE = ("track2_train_mercaptionplus.csv",)
_TEST = ("track2_test.csv",)
_DESCRIPTIONS = ("track3_train_ovmerd.csv", "track3_train_mercaptionplus.csv")
_CANDIDATES = ("track_all_candidates.csv", "track1_track2_candidate.csv")
_TABLES = (_SUBTITLES, *_HUMAN, *_MACHINE, *_TEST, *_DESCRIPTIONS, *_CANDIDATES)


def is_dataset(folder: Path) -> bool:
    return any((folder / table).is_file() for table in _TABLES)


class Dataset:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def rows(self, purpose: Purpose) -> list[Row]:
        """The clips whose recordings are there, since people download only some subsets."""
        if not self._media and purpose != "gold":
            raise SetupError(
                f"{self._folder}: this MER folder has no recordings in video/ or audio/; "
                "unpack its archives first"
            )
        if purpose == "run":
            return [self._filled(Row(Clip(name))) for name in sorted(self._media)]
        # Test labels are never indexed, and gold is of one kind: the most trustworthy one there.
        choices = [_HUMAN + _MACHINE] if purpose == "index" else [_TEST, _HUMAN, _MACHINE]
        withheld = self._by_name(_TEST) if purpose == "index" else {}
        for tables in choices:
            labelled = self._by_name(tables)
            names = [name for name in labelled if name in self._media or not self._media]
            if present := [labelled[name] for name in names if name not in withheld]:
                log.info(
                    "Labels are from %s; %d of those %d clips are used.",
                    ", ".join(table for table in tables if (self._folder / table).is_file()),
                    len(present),
                    len(labelled),
                )
                return list(map(self._filled, present))
        raise SetupError(f"{self._folder}: none of its recordings is in a track2_train table")

    def labelled_by(self, whom: Literal["people", "model"]) -> list[Row]:
        """Those of such clips whose recordings are there."""
        rows = self._by_name(_HUMAN + _TEST if whom == "people" else _MACHINE)
        return [
            self._filled(row) for name, row in rows.items() if name in self._media and row.labels
        ]

    def table(self, path: Path) -> list[Row]:
        """One table's rows, joined with the recordings, subtitles and descriptions."""
        return [row if row.clip.path else self._filled(row) for row in read_rows(path, NAMED)]

    def _filled(self, row: Row) -> Row:
        name = row.recording or row.clip.name
        expected = self._media and not row.clip.text  # a row with its own text needs no recording
        missing = self._folder / "video" / f"{name}.mp4" if expected else None
        text = row.clip.text or self._subtitles.get(name) or None
        clip = replace(row.clip, path=self._media.get(name, missing), text=text)
        described = self._descriptions.get(name, row)
        return replace(row, clip=clip, description=row.description or described.description)

    @cached_property
    def _media(self) -> dict[str, Path]:
        """A video has its sound, so it takes the place of the WAV."""
        media: dict[str, Path] = {}
        for folder in (self._folder / kind for kind in ("audio", "video")):
            own: dict[str, Path] = {}
            for file in media_in(folder) if folder.is_dir() else ():
                if (other := own.setdefault(printable(file.stem), file)) != file:
                    raise SetupError(f"{other} and {file} have one name; keep one of them there")
            media |= own
        return media

    @cached_property
    def _subtitles(self) -> dict[str, str]:
        path = self._folder / _SUBTITLES
        table = read_table(path, NAMED) if path.is_file() else []
        return {NAMED.text(cells, "name"): NAMED.text(cells, "text") for cells in table}

    @cached_property
    def _descriptions(self) -> dict[str, Row]:
        return self._by_name(_DESCRIPTIONS)

    def _by_name(self, tables: Sequence[str]) -> dict[str, Row]:
        """A clip that is in several tables gets the first one's row."""
        rows: dict[str, Row] = {}
        for path in (self._folder / table for table in tables):
            for row in read_rows(path, NAMED) if path.is_file() else []:
                rows.setdefault(row.clip.name, row)
        return rows

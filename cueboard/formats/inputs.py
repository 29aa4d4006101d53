"""Turning files, folders and manifests into one ordered list of rows."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cueboard.core.clip import Clip
from cueboard.core.errors import SetupError
from cueboard.core.textfile import printable
from cueboard.formats import mer
from cueboard.formats.dialogues import with_earlier_turns
from cueboard.formats.folders import media_in
from cueboard.formats.manifest import Row, read_manifest
from cueboard.formats.sidecars import Sidecars
from cueboard.formats.suffixes import MEDIA_SUFFIXES
from cueboard.formats.table import TABLE_SUFFIXES


def gather_rows(inputs: Sequence[Path], limit: int | None, purpose: mer.Purpose) -> list[Row]:
    if not inputs:
        raise SetupError("name at least one file, folder or manifest")
    refuse_bad_limit(limit)
    rows: list[Row] = []
    loose: dict[Path, int] = {}
    sidecars = Sidecars()
    for given in inputs:
        if given.is_dir() and mer.is_dataset(given):
            rows += mer.Dataset(given).rows(purpose)
        elif given.suffix.lower() in TABLE_SUFFIXES and not given.is_dir():
            in_mer = mer.is_dataset(given.parent)
            table = mer.Dataset(given.parent).table(given) if in_mer else read_manifest(given)
            rows += _in_dialogues(given, table, {row.clip.dialogue for row in rows}, sidecars)
        else:
            for file in _media_files(given, alone=len(inputs) == 1):
                absolute = Path(os.path.abspath(file))  # noqa: PTH100  (a link keeps its own name)
                if absolute not in loose:
                    loose[absolute] = len(rows)
                    rows.append(Row(Clip(printable(file.stem), file)))
    _name_apart(rows, loose)
    return [replace(row, clip=sidecars.attach(row.clip)) for row in rows[:limit]]


def gather_clips(inputs: Sequence[Path], limit: int | None) -> list[Clip]:
    """The inputs of a run: uniquely named, and stripped of labels and descriptions."""
    clips = [row.clip for row in gather_rows(inputs, limit, "run")]
    refuse_repeated((clip.name for clip in clips), "several inputs")
    return clips


def refuse_bad_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise SetupError("--limit must be at least 1")


def refuse_repeated(names: Iterable[str], what: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise SetupError(
            f"{what} are named {', '.join(map(repr, repeated[:3]))}; give each row its own `name`"
        )


def _in_dialogues(
    manifest: Path, rows: Sequence[Row], taken: Collection[str | None], sidecars: Sidecars
) -> list[Row]:
    """Another manifest's dialogue of the same name is another dialogue."""
    clips = [sidecars.attach(row.clip) if row.clip.dialogue else row.clip for row in rows]
    clips = with_earlier_turns(manifest, clips)
    for number, clip in enumerate(clips):
        while clip.dialogue and clip.dialogue in taken:
            clips[number] = clip = replace(clip, dialogue=f"{manifest.stem}:{clip.dialogue}")
    return [replace(row, clip=clip) for row, clip in zip(rows, clips, strict=True)]


def _media_files(given: Path, *, alone: bool) -> list[Path]:
    if given.is_dir():
        if files := media_in(given):
            return files
        raise SetupError(f"{given}: the folder holds no videos, sound files or pictures")
    # Among other inputs, a missing recording is that clip's failure only.
    if not given.exists() and (alone or given.suffix.lower() not in MEDIA_SUFFIXES):
        raise SetupError(f"{given}: no such file or folder")
    return [given]


def _name_apart(rows: list[Row], loose: dict[Path, int]) -> None:
    """Files that share a stem are named by as much of their paths as differs."""
    sharing: dict[str, list[Path]] = {}
    for file in loose:
        sharing.setdefault(file.stem, []).append(file)
    for files in sharing.values():
        if len(files) > 1:
            root = os.path.commonpath(files)
            for file in files:
                name = printable(file.relative_to(root).as_posix())
                rows[loose[file]] = Row(replace(rows[loose[file]].clip, name=name))

"""MELD's CSV files, which name no paths, and the video folders that lie beside them."""

import logging
import re
from pathlib import Path

from cueboard.formats.table import Cells

log = logging.getLogger(__name__)

_NEARLY_ALL = 0.95
_SPLIT = re.compile(r"(?<![a-z])(train|dev|test)(?![a-z])")


def with_videos(manifest: Path, table: list[Cells]) -> list[Cells]:
    """The rows with a `path`, if they are MELD's and their videos are there."""
    if "path" in table[0] or not video_name(table[0]):
        return table
    files = [f"{video_name(row)}.mp4" for row in table]
    if (folder := _video_folder(manifest, files)) is None:
        return table
    log.info("%s: its videos are in %s", manifest.name, manifest.parent / folder)
    return [{**row, "path": str(folder / file)} for row, file in zip(table, files, strict=True)]


def video_name(row: Cells) -> str | None:
    dialogue, turn = (str(row.get(one, "")).strip() for one in ("dialogue_id", "utterance_id"))
    return f"dia{dialogue}_utt{turn}" if dialogue and turn else None


def _video_folder(manifest: Path, files: list[str]) -> Path | None:
    """The splits reuse file names, so another split's folder would give the wrong clips."""
    root, split = manifest.parent, _split(manifest.stem)
    beside = sorted(path for path in root.iterdir() if path.is_dir())
    nested = [inner for path in beside if _split(path.name) for inner in sorted(path.glob("*/"))]
    found = [
        folder.relative_to(root)
        for folder in (*beside, *nested, root)
        if any(folder.glob("dia*_utt*.mp4"))
    ]
    fitting = [one for one in found if split and _split(str(one)) == split] or [
        one
        for one in found
        if not (split and _split(str(one)))
        and sum((root / one / file).exists() for file in files) >= _NEARLY_ALL * len(files)
    ]
    if len(fitting) == 1:
        return fitting[0]
    if found:
        log.warning(
            "%s is read as text only: it is not clear that its videos are those in %s. "
            "Name both after their split, or add a `path` column.",
            manifest.name,
            " or ".join(map(str, found)),
        )
    return None


def _split(name: str) -> str | None:
    match = _SPLIT.search(name.lower())
    return match[0] if match else None

"""Finding the subtitle file that lies beside a recording."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cueboard.core.clip import Clip
from cueboard.formats.suffixes import MEDIA_SUFFIXES, STILL_SUFFIXES

log = logging.getLogger(__name__)

_SUFFIXES = (".vtt", ".srt")  # by preference; only WebVTT has a place for speakers
_RECORDINGS = MEDIA_SUFFIXES - STILL_SUFFIXES
_TAG = re.compile(r"\.[a-zA-Z][a-zA-Z_-]*(?:-\d{3})?$")  # such as .en, .es-419 or .transcript
_ZOOM_VIEW = re.compile(r"(?:_[a-z]{2,3})?_\d{3,4}x\d{3,4}$")


class Sidecars:
    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def attach(self, clip: Clip) -> Clip:
        if clip.text or clip.path is None or clip.path.suffix.lower() in STILL_SUFFIXES:
            return clip
        if clip.path.parent not in self._folders:
            self._folders[clip.path.parent] = _in_folder(clip.path.parent)
        found = self._folders[clip.path.parent].get(clip.path.name, ())
        return replace(clip, subtitles=tuple(found))


def subtitles_among(files: Sequence[Path]) -> set[Path]:
    """Those that go with a recording among them."""
    by_folder = defaultdict(list)
    for file in files:
        by_folder[file.parent].append(file)
    return {file for own in by_folder.values() for one in _paired(own)[0].values() for file in one}


def _in_folder(folder: Path) -> dict[str, list[Path]]:
    files: list[Path] = []
    with suppress(OSError, ValueError):
        files = sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    paired, strays = _paired(files)
    if strays:
        log.warning(
            "%d subtitle files are named after no recording, such as %s", len(strays), strays[0]
        )
    return paired


def _paired(files: Sequence[Path]) -> tuple[dict[str, list[Path]], list[str]]:
    """By each recording's file name, the subtitle files whose names add the fewest tags to it;
    and the names of those that belong to no recording."""
    owners = defaultdict(list)
    for file in files:
        if file.suffix.lower() in _RECORDINGS:
            for name in {file.name, file.stem, _ZOOM_VIEW.sub("", file.stem)}:
                owners[name].append(file.name)
                owners[f"/{name.lower()}"].append(file.name)  # no file's name holds a slash
    ranked: dict[str, dict[int, dict[str, Path]]] = defaultdict(lambda: defaultdict(dict))
    strays = []
    for file in (file for suffix in _SUFFIXES for file in files if file.suffix.lower() == suffix):
        stem, tags = file.stem, 0
        while f"/{stem.lower()}" not in owners and _TAG.search(stem):
            stem, tags = _TAG.sub("", stem), tags + 1
        for recording in (own := owners.get(stem) or owners.get(f"/{stem.lower()}", [])):
            ranked[recording][tags].setdefault(file.stem.lower(), file)
        strays += [] if own else [file.name]
    return {name: list(found[min(found)].values()) for name, found in ranked.items()}, strays

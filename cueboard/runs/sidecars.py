"""Finding the subtitle file that lies beside a recording."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cueboard.media.clip import MEDIA_SUFFIXES, STILL_SUFFIXES, Clip

_SUFFIXES = (".vtt", ".srt")  # by preference; only WebVTT has a place for speakers
_TAG = re.compile(r"\.(?:[a-z]{2,3}(?:[-_][a-z0-9]{2,4})?|transcript)$")


class Sidecars:
    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def attach(self, clip: Clip) -> Clip:
        if clip.text or clip.path is None or clip.path.suffix.lower() in STILL_SUFFIXES:
            return clip
        if clip.path.parent not in self._folders:
            self._folders[clip.path.parent] = _listed(clip.path.parent)
        listed, stem = self._folders[clip.path.parent], clip.path.stem
        found = (listed.get(key) for name in (clip.path.name, stem) for key in (name, name.lower()))
        return replace(
            clip, subtitles=tuple(next(filter(None, found), listed.get(f"{stem.lower()}/", ())))
        )


def _listed(folder: Path) -> dict[str, list[Path]]:
    """By the name of the recording that they are for; with a `/` after it if they add a tag."""
    files: list[Path] = []
    with suppress(OSError, ValueError):
        files = sorted(folder.iterdir())
    recordings = [file for file in files if file.suffix.lower() in MEDIA_SUFFIXES]
    taken = {name for file in recordings for name in (file.stem, file.name)}
    taken_in_any_case = {name.lower() for name in taken}
    best: dict[str, Path] = {}
    for suffix in _SUFFIXES:
        for file in files:
            if file.suffix.lower() == suffix:
                best.setdefault(file.stem if file.stem in taken else file.stem.lower(), file)
    listed = defaultdict(list)
    for stem, file in best.items():
        is_own = stem.lower() in taken_in_any_case
        listed[stem if is_own else _TAG.sub("/", stem)].append(file)
    return listed

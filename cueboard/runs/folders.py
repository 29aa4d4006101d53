"""Finding the recordings in a folder."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from cueboard.errors import SetupError, first_line
from cueboard.media.suffixes import MEDIA_SUFFIXES, STILL_SUFFIXES

log = logging.getLogger(__name__)


def media_in(folder: Path) -> list[Path]:
    """In its subfolders too, without hidden files.

    Among recordings, pictures are thumbnails or cover art, so they count only where alone.
    """
    files = sorted(_walk(folder))
    recordings = [file for file in files if file.suffix.lower() not in STILL_SUFFIXES]
    if recordings and (pictures := len(files) - len(recordings)):
        log.warning("%s: passed over %d pictures; name them to read them too.", folder, pictures)
    return recordings or files


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise SetupError(f"{error.filename}: cannot be listed ({first_line(error)})")

    seen = {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        visible, folders[:] = sorted(name for name in folders if not name.startswith(".")), []
        for name in visible:
            if (target := Path(parent, name).resolve()) not in seen:  # links can form a loop
                seen.add(target)
                folders.append(name)
        for name in files:
            if not name.startswith(".") and Path(name).suffix.lower() in MEDIA_SUFFIXES:
                yield Path(parent, name)

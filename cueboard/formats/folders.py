"""Finding the recordings in a folder."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cueboard.core.errors import SetupError
from cueboard.core.textfile import printable
from cueboard.core.user_files import files_in
from cueboard.formats.sidecars import subtitles_among
from cueboard.formats.suffixes import MEDIA_SUFFIXES, STILL_SUFFIXES

log = logging.getLogger(__name__)

_MOST_KINDS = 20


def media_in(folder: Path) -> list[Path]:
    """In its subfolders too, without hidden files or cueboard's own. It counts the rest.

    Among recordings, pictures are thumbnails or cover art, so they count only where alone.
    """
    files = files_in(folder, _refuse)
    media = [file for file in files if file.suffix.lower() in MEDIA_SUFFIXES]
    found = [file for file in media if file.suffix.lower() not in STILL_SUFFIXES] or media
    if passed := sorted(set(files) - set(found) - subtitles_among(files)):
        log.warning("%s: passed over %s", printable(str(folder)), _counted(passed))
    return found


def _refuse(error: SetupError) -> None:
    raise error


def _counted(files: Sequence[Path]) -> str:
    kinds = Counter(file.suffix.lower() for file in files)
    named = [f"{n} {kind or 'with no suffix'}" for kind, n in kinds.most_common(_MOST_KINDS)]
    if others := sum(count for _, count in kinds.most_common()[_MOST_KINDS:]):
        named.append(f"{others} of other kinds")
    said = f"{len(files)} file{'s' * (len(files) > 1)}: {', '.join(named)}."
    if STILL_SUFFIXES.intersection(kinds):
        said += " Pictures among recordings are taken for thumbnails; name them to read them too."
    return printable(said)

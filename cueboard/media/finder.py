"""Finding again the very file that a run read, and telling if it has moved or changed."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from cueboard.core.clip import Clip, file_state
from cueboard.core.errors import ClipError, SetupError
from cueboard.core.recent import Recent
from cueboard.core.textfile import printable
from cueboard.media.identity import file_hash
from cueboard.media.observations import MediaHashes

_REMEMBERED = 4096  # each stretch of a file asks for its hash


@dataclass(frozen=True)
class Lost:
    how: Literal["moved", "changed"]
    why: str


class MediaFinder:
    def __init__(self, moved_to: Path | None) -> None:
        if moved_to and not moved_to.is_dir():
            raise SetupError(f"{moved_to} is not a folder; name the one that holds the recordings")
        self._moved_to, self._hashes = moved_to, Recent(_REMEMBERED)

    def find(self, clip: Clip, hashes: MediaHashes | None) -> Clip | Lost:
        """A name only says where to look. The content must be the same."""
        assert clip.path
        name = printable(clip.path.name)
        lost = Lost("moved", f"{name} is no longer where it was")
        for path in [clip.path, *self._by_name.get(clip.path.name, ())]:
            try:
                if not path.is_file():
                    continue
                if hashes and self._hash(path) == hashes.file:
                    return replace(clip, path=path)
                lost = Lost("changed", f"{name} has changed since the run")
            except ClipError, OSError:
                lost = Lost("moved", f"{name} can no longer be read")
        return lost

    def _hash(self, path: Path) -> str:
        return self._hashes.get(file_state(path), lambda: file_hash(path))

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for path in self._moved_to.rglob("*") if self._moved_to else ():
            paths[path.name].append(path)
        return paths

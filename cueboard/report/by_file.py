"""Writing clips' media a file at a time, as many rows of a run may be stretches of one."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from cueboard.core.errors import ClipError
from cueboard.media.finder import Lost, MediaFinder
from cueboard.report.exhibits import Exhibitor, Exhibits
from cueboard.runs.store import RunStore, Stored


class ClipsByFile:
    """It keeps only their names, and takes their results from the store again."""

    def __init__(self, store: RunStore, finder: MediaFinder, without: Collection[str]) -> None:
        self._store, self._finder, self._without = store, finder, without
        self._files: dict[object, list[tuple[int, str, Path]]] = defaultdict(list)

    def add(self, number: int, stored: Stored, stem: Path) -> None:
        """It must have a file and an answer. Its media will be named after `stem`."""
        hashes = stored.result.answers[0].media
        file = stored.clip.path, hashes.file if hashes else None
        self._files[file].append((number, stored.clip.name, stem))

    def written(self) -> Iterator[tuple[int, Stored, Exhibits | Lost]]:
        for clips in self._files.values():
            exhibitor: Exhibitor | Lost | None = None
            for number, name, stem in clips:
                for stored in self._store.stored(name):
                    if stored.result.answers:
                        exhibitor = exhibitor or self._open(stored)
                        yield number, stored, _write(exhibitor, stored, stem)
                    else:  # a run that is still going has replaced it
                        yield number, stored, Exhibits()

    def _open(self, stored: Stored) -> Exhibitor | Lost:
        if isinstance(clip := self._finder.find(stored.clip, stored.result.answers[0].media), Lost):
            return clip
        assert clip.path
        try:
            return Exhibitor(clip.path, self._without)
        except ClipError as error:
            return Lost("changed", clip.blame(error))


def _write(exhibitor: Exhibitor | Lost, stored: Stored, stem: Path) -> Exhibits | Lost:
    try:
        return exhibitor if isinstance(exhibitor, Lost) else exhibitor.write(stored.result, stem)
    except ClipError as error:
        return Lost("changed", stored.clip.blame(error))

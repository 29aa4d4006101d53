"""One input, as the pipeline may know it: without its labels or description."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cueboard.core.errors import SetupError, cause_of
from cueboard.core.records import digest
from cueboard.core.textfile import printable
from cueboard.core.turns import TurnId


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path | None = None
    text: str | None = None
    speaker: str | None = None
    context: str = ""
    """A hash of the dialogue's earlier words."""
    subtitles: tuple[Path, ...] = ()
    """Those beside its file, if it was given no text."""
    dialogue: str | None = None
    turn: TurnId | None = None
    rank: int = 0
    """How many of its dialogue's turns come before it."""
    earlier: tuple[Clip, ...] = ()
    """The last few of those."""
    start: float | None = None
    """On the file's clock. None for a whole file."""
    end: float | None = None
    """None for the file's end."""

    @property
    def is_stretch(self) -> bool:
        return self.start is not None

    def times(self) -> str:
        """Of a stretch, as `12.5-15` or `12.5-end`."""
        return "-".join(
            "end" if time is None else f"{time:.3f}".rstrip("0").rstrip(".")
            for time in (self.start, self.end)
        )

    def whereabouts(self) -> Path | None:
        """The file's path from anywhere; None for a row of text, or a path that cannot exist."""
        with suppress(OSError, ValueError):
            return self.path.resolve() if self.path else None
        return None

    def key(self) -> str:
        """Changes when the input does, so that a stored result is never taken for another's."""
        files = map(file_state, [self.whereabouts(), *map(Path.resolve, self.subtitles)])
        parts = [self.name, *files, self.text or "", self.speaker or "", self.context]
        if self.dialogue or self.turn is not None:
            parts += [self.dialogue or "", str(self.turn), *map(Clip.key, self.earlier)]
        return digest(*parts, *[self.times()] * self.is_stretch)

    def to_send(self) -> tuple[Clip, str]:
        """For another machine, which has its own current folder."""
        return self._absolute(), self.key()

    def _absolute(self) -> Clip:
        return replace(
            self,
            path=self.path and self.path.absolute(),
            subtitles=tuple(map(Path.absolute, self.subtitles)),
            earlier=tuple(map(Clip._absolute, self.earlier)),
        )

    @staticmethod
    def received(clip: Clip, key: str) -> Clip:
        if clip.key() != key:
            raise SetupError(
                f"a Ray worker does not see the same {clip.path}; "
                "keep the recordings on storage that every node has at that path"
            )
        return clip

    def blame(self, error: Exception) -> str:
        """A message that names this input and the cause."""
        return f"{self.called()}: {printable(cause_of(error))}"

    def called(self) -> str:
        """In a message."""
        if self.path is None:
            return self.name
        return printable(self.path.name) + f" at {self.times()}" * self.is_stretch


def by_file[T](items: Iterable[T], clip_of: Callable[[T], Clip]) -> list[T]:
    """In their order, but with a file's stretches together, so that it is decoded once.

    Its whole rows follow them, as only a stretch has the decoded file kept.
    """
    clips = [(item, clip_of(item)) for item in items]
    files: dict[Path | None, Path | None] = {}
    firsts: dict[Path | None, int] = {}
    for number, (_, clip) in enumerate(clips):
        if clip.path and clip.is_stretch and clip.path not in files:
            files[clip.path] = clip.whereabouts()
            firsts.setdefault(files[clip.path], number)
    places = [
        (firsts[files[clip.path]] if clip.path in files else number, not clip.is_stretch, number)
        for number, (_, clip) in enumerate(clips)
    ]
    return [clips[number][0] for *_, number in sorted(places)]


def file_state(path: Path | None) -> str:
    if path is None:
        return ""
    with suppress(OSError):
        status = path.stat()
        return f"{path} {status.st_size} {status.st_mtime_ns}"
    return str(path)


MAX_HOURS = 8

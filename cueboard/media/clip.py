"""One input, as the pipeline may know it: without its labels or description."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cueboard.errors import ClipError, OutageError, SetupError, first_line
from cueboard.records import digest
from cueboard.textfile import printable
from cueboard.turns import TurnId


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
    earlier: tuple["Clip", ...] = ()
    """The last few of those."""

    def whereabouts(self) -> Path | None:
        """The file's path from anywhere; None for a row of text, or a path that cannot exist."""
        with suppress(OSError, ValueError):
            return self.path.resolve() if self.path else None
        return None

    def key(self) -> str:
        """Changes when the input does, so that a stored result is never taken for another's."""
        files = [_state(self.whereabouts()), *(_state(path.resolve()) for path in self.subtitles)]
        parts = [self.name, *files, self.text or "", self.speaker or "", self.context]
        if self.dialogue or self.turn is not None:
            parts += [self.dialogue or "", str(self.turn), *map(Clip.key, self.earlier)]
        return digest(*parts)

    def to_send(self) -> tuple["Clip", str]:
        """For another machine, which has its own current folder."""
        return self._absolute(), self.key()

    def _absolute(self) -> "Clip":
        return replace(
            self,
            path=self.path and self.path.absolute(),
            subtitles=tuple(map(Path.absolute, self.subtitles)),
            earlier=tuple(map(Clip._absolute, self.earlier)),
        )

    @staticmethod
    def received(clip: "Clip", key: str) -> "Clip":
        if clip.key() != key:
            raise SetupError(
                f"a Ray worker does not see the same {clip.path}; "
                "keep the recordings on storage that every node has at that path"
            )
        return clip

    def blame(self, error: Exception) -> str:
        """A message that names this input and the cause."""
        expected = isinstance(error, ClipError | OutageError)
        cause = error if expected else f"unexpected {type(error).__name__}: {first_line(error)}"
        return printable(f"{self.path.name if self.path else self.name}: {cause}")


def _state(path: Path | None) -> str:
    if path is None:
        return ""
    with suppress(OSError):
        status = path.stat()
        return f"{path} {status.st_size} {status.st_mtime_ns}"
    return str(path)

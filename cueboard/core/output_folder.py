"""The guard of an output folder: a job overwrites only its own files, and one writes at a time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from cueboard.core.errors import SetupError, first_line


@dataclass(frozen=True)
class OutputFolder:
    kind: str
    marks: Sequence[str] = ()
    """Any of these shows that an earlier job of this kind made it."""
    exports: Sequence[str] | None = None
    """The other files that it writes, if it may share the folder. If not, it needs an empty one."""
    rivals: Sequence[str] = ()
    """The marks of jobs that it shares no folder with."""
    lock: str = ".lock"

    def refuse_if_taken(self, folder: Path) -> None:
        with writing_to(folder):
            fault = self._fault(folder)
        if fault:
            raise SetupError(f"{fault}; choose another --out")

    @contextmanager
    def claimed(self, folder: Path) -> Iterator[None]:
        self.refuse_if_taken(folder)
        with ExitStack() as stack:
            with writing_to(folder):
                (folder / self.lock).parent.mkdir(parents=True, exist_ok=True)
                try:  # The system drops the lock when its holder dies, so none is left stale.
                    stack.enter_context(FileLock(folder / self.lock, timeout=0))
                except Timeout as error:
                    raise SetupError(
                        f"{folder} is in use by another process; wait for it, or name another"
                    ) from error
            yield

    def _fault(self, folder: Path) -> str | None:
        def held(names: Sequence[str]) -> Path | None:
            return next((folder / name for name in names if (folder / name).exists()), None)

        if not folder.exists() or held(self.marks):
            return None
        if self.exports is None and (not folder.is_dir() or any(folder.iterdir())):
            if self.marks:
                return f"{folder} is neither empty nor an earlier {self.kind}"
            return f"{folder} is not an empty folder"
        if rival := held(self.rivals):
            return f"{folder} holds a {rival.stem}"
        if export := held(self.exports or ()):
            return f"{export} would be overwritten"
        return None


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(f"{folder}: cannot be written ({first_line(error)})") from error

"""A report's folder. It replaces an earlier report only when it is whole, and nothing else."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cueboard.core.errors import SetupError, first_line
from cueboard.core.records import Record
from cueboard.core.user_files import REPORT_MARK

_OF_CLIPS = ("clips", "clips.html", "clips.js")


class Report(Record):
    index: Path
    """The page to open."""
    clips: int
    lost: int
    """Clips shown without their recording, as it has moved or changed."""


@contextmanager
def building(out: Path) -> Iterator[Path]:
    """Gives an empty folder, whose contents then take their places in `out`."""
    own, draft = out / REPORT_MARK, out / REPORT_MARK / "draft"
    try:
        if out.exists() and not own.is_dir() and (not out.is_dir() or any(out.iterdir())):
            raise SetupError(f"{out} is neither empty nor an earlier report; choose another --out")
        own.mkdir(parents=True, exist_ok=True)
        with FileLock(own / "lock", timeout=0):
            try:
                _remove(draft)
                draft.mkdir()
                yield draft
                for name in _OF_CLIPS:  # a repair's page would leave a run's in place
                    _remove(out / name)
                for made in draft.iterdir():
                    _remove(out / made.name)
                    made.rename(out / made.name)
            finally:
                _remove(draft)
    except Timeout as error:
        raise SetupError(f"{out} is being written by another process; wait for it") from error
    except OSError as error:
        raise SetupError(f"{out}: cannot be written ({first_line(error)})") from error


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)

"""A report's folder. It replaces an earlier report only when it is whole, and nothing else."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cueboard.core.output_folder import OutputFolder, writing_to
from cueboard.core.records import Record
from cueboard.core.user_files import REPORT_MARK

_FOLDER = OutputFolder("report", marks=[REPORT_MARK], lock=f"{REPORT_MARK}/lock")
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
    draft = out / REPORT_MARK / "draft"
    with _FOLDER.claimed(out), writing_to(out):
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


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)

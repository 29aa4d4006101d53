"""A path as a user gives it."""

import os
from pathlib import Path

AnyPath = str | Path


def as_path(given: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(given))  # noqa: PTH111  (never raises)

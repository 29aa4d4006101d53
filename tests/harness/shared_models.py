"""Users get YuNet from its hub, so figures are measured with it where that cannot be reached."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from unittest.mock import patch

from cueboard.core.downloads import DownloadError
from cueboard.core.model_file import VARIABLE, ModelFile


def use_shared_models(shared: Path) -> None:
    """In this process, and in those that it starts."""
    if (shared / "models").is_dir():
        os.environ.setdefault(VARIABLE, str(shared.resolve() / "models"))


def without_shared_models() -> AbstractContextManager[object]:
    """As on a machine that has neither YuNet nor the landmarker, whatever this one has cached."""
    return patch.object(ModelFile, "find", side_effect=DownloadError("it cannot be had"))

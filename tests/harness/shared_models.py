"""Users get YuNet from its hub, so figures are measured with it where that cannot be reached."""

import os
from pathlib import Path

from cueboard.core.model_file import VARIABLE


def use_shared_models(shared: Path) -> None:
    """In this process, and in those that it starts."""
    if (shared / "models").is_dir():
        os.environ.setdefault(VARIABLE, str(shared.resolve() / "models"))

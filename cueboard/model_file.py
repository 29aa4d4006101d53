"""Models that are one file: found in the user's folder or on their hub, and checked."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from cueboard.errors import SetupError, first_line
from cueboard.paths import as_path

VARIABLE = "CUEBOARD_MODELS"


@dataclass(frozen=True)
class ModelFile:
    repository: str
    name: str
    sha256: str

    def checked(self, path: Path) -> Path:
        try:
            found = hashlib.sha256(path.read_bytes()).hexdigest()
        except OSError as error:
            raise SetupError(f"cannot read {path} ({first_line(error)})") from error
        if found != self.sha256:
            raise SetupError(
                f"{path} is not the {self.name} of {self.repository} (its SHA-256 is {found}, "
                f"not {self.sha256}); replace it or delete it"
            )
        return path


def models_folder(setting: Path | None) -> Path | None:
    """The folder that is searched first: the `models` setting, or else the variable's."""
    given = setting or os.environ.get(VARIABLE)
    if not given:
        return None
    if not as_path(given).is_dir():
        raise SetupError(f"{'models' if setting else VARIABLE} names {given}, which is no folder")
    return as_path(given)

"""Models that are one file: found in the user's folder or on their hub, and checked."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

from cueboard.core.downloads import DownloadError, downloading
from cueboard.core.errors import SetupError, first_line
from cueboard.core.paths import as_path

VARIABLE = "CUEBOARD_MODELS"


@dataclass(frozen=True)
class ModelFile:
    repository: str
    name: str
    sha256: str

    def find(self, folder: Path | None, *, insist: bool) -> Path:
        """In the folder, the hub's cache or the hub. Once a download has failed, the hub is asked
        again only if you `insist`, so that a run that can do without never waits for it twice."""
        if folder and (folder / self.name).exists():
            return self._checked(folder / self.name)
        if isinstance(cached := try_to_load_from_cache(self.repository, self.name), str):
            return self._checked(Path(cached))
        failed = Path(constants.HF_HUB_CACHE) / f"{self.name}.failed"
        if not insist and (failed.exists() or constants.HF_HUB_OFFLINE):
            raise DownloadError(f"{self.name} is not on this machine")
        advice = f"put its {self.name} in a folder, and name that in {VARIABLE}"
        try:
            with downloading(self.repository, advice):
                downloaded = hf_hub_download(self.repository, self.name)
        except DownloadError:
            with suppress(OSError):
                failed.parent.mkdir(parents=True, exist_ok=True)
                failed.touch()
            raise
        with suppress(OSError):
            failed.unlink()
        return self._checked(Path(downloaded))

    def _checked(self, path: Path) -> Path:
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

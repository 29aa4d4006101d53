"""Models that are one file: found in the user's folder or on their host, and checked."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

from cueboard.core.downloads import DownloadError, download, downloading
from cueboard.core.errors import SetupError, first_line
from cueboard.core.paths import as_path
from cueboard.core.textfile import replacing_bytes

VARIABLE = "CUEBOARD_MODELS"


@dataclass(frozen=True)
class ModelFile:
    repository: str
    name: str
    sha256: str

    def find(self, folder: Path | None, *, insist: bool) -> Path:
        """In the folder, the hub's cache or at its host. Once a download has failed, it is tried
        again only if you `insist`, so that a run that can do without never waits for it twice."""
        if folder and (folder / self.name).exists():
            return self._checked(folder / self.name)
        if cached := self._cached():
            return self._checked(cached)
        if not insist and (self.failure_mark.exists() or constants.HF_HUB_OFFLINE):
            raise DownloadError(f"{self.name} is not on this machine")
        try:
            downloaded = self._download(
                f"put its {self.name} in a folder, and name that in {VARIABLE}"
            )
        except DownloadError:
            with suppress(OSError):
                self.failure_mark.parent.mkdir(parents=True, exist_ok=True)
                self.failure_mark.touch()
            raise
        with suppress(OSError):
            self.failure_mark.unlink()
        return self._checked(downloaded)

    @property
    def failure_mark(self) -> Path:
        return Path(constants.HF_HUB_CACHE) / f"{self.name}.failed"

    def _cached(self) -> Path | None:
        cached = try_to_load_from_cache(self.repository, self.name)
        return Path(cached) if isinstance(cached, str) else None

    def _download(self, advice: str) -> Path:
        with downloading(self.repository, advice):
            return Path(hf_hub_download(self.repository, self.name))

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


@dataclass(frozen=True)
class WebFile(ModelFile):
    """Its `repository` is its address, outside the hub. It is cached beside the hub's models."""

    mirror_variable: str
    """It may name another address, or be empty to forbid the download."""

    def find(self, folder: Path | None, *, insist: bool) -> Path:
        is_here = (folder and (folder / self.name).exists()) or self._cached()
        if not (is_here or self._address):
            raise DownloadError(f"{self.name} is not here, and {self.mirror_variable} is empty")
        return super().find(folder, insist=insist)

    @property
    def _address(self) -> str:
        return os.environ.get(self.mirror_variable, self.repository)

    def _cached(self) -> Path | None:
        return path if (path := self.failure_mark.with_name(self.name)).exists() else None

    def _download(self, advice: str) -> Path:
        content = download(self._address, advice)
        if hashlib.sha256(content).hexdigest() != self.sha256:  # as a network's login page is
            raise DownloadError(f"{self._address} gave another file than {self.name}; {advice}")
        path = self.failure_mark.with_name(self.name)
        # Ray's workers may all download it at once.
        with replacing_bytes(own := path.with_name(f".{self.name}.{os.getpid()}")) as stream:
            stream.write(content)
        return own.replace(path)


def models_folder(setting: Path | None) -> Path | None:
    """The folder that is searched first: the `models` setting, or else the variable's."""
    given = setting or os.environ.get(VARIABLE)
    if not given:
        return None
    if not as_path(given).is_dir():
        raise SetupError(f"{'models' if setting else VARIABLE} names {given}, which is no folder")
    return as_path(given)

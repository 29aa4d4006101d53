"""Finding a model's files: in a folder, in the Hugging Face cache, or by download."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import HfApi, RepoFile, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from cueboard.errors import CueboardError, SetupError, first_line
from cueboard.records import digest

log = logging.getLogger(__name__)

# Pickled weights and remote code are never fetched.
_WANTED = ["*.safetensors", "*.json", "*.jinja", "*.txt", "*.model"]
_UNWANTED = ["onnx/*", "openvino/*", "original/*", "consolidated*", "*.fp32*"]
# On a GPU, transformers would otherwise download compiled kernels, and fail offline.
SAFE_LOADING: dict[str, Any] = {
    "use_safetensors": True,
    "trust_remote_code": False,
    "use_kernels": False,
}


@dataclass(frozen=True)
class ModelFiles:
    name: str
    revision: str
    folder: Path

    def weights_hash(self) -> str:
        return _sampled_hash(self.folder, "*.safetensors")


def fetch(name: str, revision: str | None = None) -> ModelFiles:
    """The files of a model id or folder. A cached copy is used without asking the network."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return ModelFiles(name, _sampled_hash(folder, "*.safetensors", "*.json"), folder)
    try:
        with suppress(LocalEntryNotFoundError):
            cached = _snapshot(name, revision, cached_only=True)
            if any(cached.folder.glob("*.safetensors")):
                return cached
        listing = HfApi().list_repo_tree(name, revision=revision, recursive=True)
        sizes = {file.path: file.size for file in listing if isinstance(file, RepoFile)}
        wanted = [
            path for path in sizes if _matches(path, _WANTED) and not _matches(path, _UNWANTED)
        ]
        if not any(path.endswith(".safetensors") for path in wanted):
            raise ValueError("it has no safetensors weights")
        # A warning, so that it is also seen from Python, where logging is rarely set up.
        log.warning("Downloading %s (%.2f GB)", name, sum(sizes[path] for path in wanted) / 1e9)
        return _snapshot(name, revision, cached_only=False)
    except Exception as error:  # the hub client passes on its HTTP library's own exceptions
        raise SetupError(
            f"cannot get the model {name} ({first_line(error)}); "
            "check the id and the network, or name a folder that holds the model"
        ) from error


@contextmanager
def loading(files: ModelFiles, purpose: str) -> Iterator[None]:
    """Keeps transformers quiet while a model loads, and turns its faults into one line."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except CueboardError:
        raise
    except Exception as error:
        raise SetupError(
            f"cannot load {files.name} as {purpose} ({first_line(error)}); name another model"
        ) from error


def _matches(path: str, patterns: list[str]) -> bool:
    return any(fnmatch(path, pattern) for pattern in patterns)


def _snapshot(name: str, revision: str | None, *, cached_only: bool) -> ModelFiles:
    folder = Path(
        snapshot_download(
            name,
            revision=revision,
            allow_patterns=_WANTED,
            ignore_patterns=_UNWANTED,
            local_files_only=cached_only,
        )
    )
    return ModelFiles(name, folder.name, folder)


def _sampled_hash(folder: Path, *patterns: str) -> str:
    """Tells one set of weights from another by samples, as reading them all takes minutes."""
    samples = []
    for file in sorted(file for pattern in patterns for file in folder.glob(pattern)):
        with file.open("rb") as stream:
            for offset in range(0, file.stat().st_size, 1 << 24):
                stream.seek(offset)
                samples.append(stream.read(1 << 16))
    return digest(*samples)

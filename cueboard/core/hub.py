"""Finding a model's files: in a folder, in the Hugging Face cache, or by download."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from types import ModuleType
from typing import Any

import transformers
from huggingface_hub import HfApi, RepoFile, snapshot_download
from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError

from cueboard.core.downloads import downloading
from cueboard.core.errors import SetupError, first_line, is_out_of_memory, is_refusal_by, starting
from cueboard.core.records import digest

log = logging.getLogger(__name__)

# Pickled weights and remote code are never fetched.
_WANTED = ["*.safetensors", "*.json", "*.jinja", "*.txt", "*.model"]
_UNWANTED = ["onnx/*", "openvino/*", "original/*", "consolidated*", "*.fp32*"]
_ADVICE = "check the id and the network, or name a folder that holds the model"
_LOADERS = ("transformers", "sentence_transformers")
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
    with suppress(LocalEntryNotFoundError, HFValidationError):
        cached = _snapshot(name, revision, cached_only=True)
        if _has_weights(cached.folder):
            return cached
    with downloading(name, _ADVICE):
        listing = HfApi().list_repo_tree(name, revision=revision, recursive=True)
        sizes = {file.path: file.size for file in listing if isinstance(file, RepoFile)}
        wanted = [
            path for path in sizes if _matches(path, _WANTED) and not _matches(path, _UNWANTED)
        ]
        if not any(path.endswith(".safetensors") for path in wanted):
            raise SetupError(f"cannot get the model {name}: it has no safetensors weights")
        log.warning("Downloading %s (%.2f GB)", name, sum(sizes[path] for path in wanted) / 1e9)
        return _snapshot(name, revision, cached_only=False)


@contextmanager
def loading(files: ModelFiles, purpose: str) -> Iterator[None]:
    """Keeps transformers quiet while a model loads, and says in one line whose fault stops it."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with starting():
        try:
            yield
        except Exception as error:
            if not _is_models_fault(error):
                raise
            raise SetupError(
                f"cannot load {files.name} as {purpose} ({first_line(error)}); name another model"
            ) from error


def _is_models_fault(error: Exception) -> bool:
    if is_out_of_memory(error):
        return False
    if isinstance(error, AttributeError):  # a model of another kind lacks a part
        return not isinstance(error.obj, ModuleType)
    if isinstance(error, ImportError):
        return "requires" in str(error)  # how transformers asks for a model's own library
    return isinstance(error, OSError | ValueError) or is_refusal_by(error, *_LOADERS)


def _has_weights(folder: Path) -> bool:
    """The client knows an unfinished download by its listing, which not every tool leaves."""
    shards = [file.name for file in folder.glob("*-of-*.safetensors")]
    counts = [int(found[1]) for name in shards if (found := re.search(r"-of-(\d+)", name))]
    return any(folder.glob("*.safetensors")) and len(shards) >= max(counts, default=0)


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

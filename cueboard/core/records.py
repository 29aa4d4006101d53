"""The base of every stored record, and the hash that ties a record to its content."""

import hashlib
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Modality = Literal["sound", "picture", "words"]
Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Doubles = NDArray[np.float64]
Picture = NDArray[np.uint8]  # height x width x RGB


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class ModelUsed(Record):
    name: str
    revision: str
    server: str | None = None


def digest(*parts: str | bytes | NDArray[Any]) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            part = part.encode(errors="surrogatepass")
        view = memoryview(part) if isinstance(part, bytes) else np.ascontiguousarray(part).data
        hasher.update(view.nbytes.to_bytes(8, "little"))
        hasher.update(view)
    return hasher.hexdigest()[:24]

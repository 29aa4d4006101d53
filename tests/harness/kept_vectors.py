"""The encoders' vectors, kept between runs of the slow tests by the content of their signals.

An encoder is known by what it makes of fixed probes, so other weights, precision or arithmetic
start afresh. For a change that the probes miss, a sample of what is recalled is encoded again.
"""

import os
import random
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch
from weakref import WeakKeyDictionary

import numpy as np

from cueboard.core.records import Floats, digest

FILE = Path(
    os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "cueboard/test-vectors.sqlite"
)
CHECKED = 0.01

Encode = Callable[[Any, Any], Floats]


class StaleVectorsError(Exception):
    pass


class KeptVectors:
    def __init__(self, database: sqlite3.Connection, checked: float) -> None:
        self.stale: set[str] = set()
        self._db, self._checked = database, checked
        self._lock, self._random = threading.Lock(), random.Random()
        self._names = WeakKeyDictionary[object, str]()
        self._query(
            "CREATE TABLE IF NOT EXISTS vectors (encoder, signal, vector, UNIQUE (encoder, signal))"
        )

    def around(self, encode: Encode, probes: Sequence[Any]) -> Encode:
        def recall(encoder: object, signal: Any) -> Floats:
            if encoder not in self._names:
                self._names[encoder] = digest(*(encode(encoder, probe) for probe in probes))
            key = self._names[encoder], _content(signal)
            row = self._query("SELECT vector FROM vectors WHERE encoder = ? AND signal = ?", *key)
            kept = np.frombuffer(row[0], "<f2").astype(np.float32) if row else None
            if kept is not None and self._random.random() >= self._checked:
                return kept
            vector = encode(encoder, signal)
            if kept is not None and not np.array_equal(kept, vector):
                self.stale.add(type(encoder).__name__)
                self._query("DELETE FROM vectors WHERE encoder = ?", key[0])
            if np.array_equal(half := vector.astype("<f2"), vector):  # as an index stores it
                self._query("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", *key, half.tobytes())
            return vector

        return recall

    def _query(self, statement: str, *values: object) -> Any:
        with self._lock:
            return self._db.execute(statement, values).fetchone()


def _content(signal: Any) -> str:
    if isinstance(signal, str):
        return digest(signal)
    if isinstance(signal, np.ndarray):
        return digest(f"{signal.dtype}{signal.shape}", signal)
    return digest(*map(_content, signal))


def _probes() -> dict[type, Sequence[Any]]:
    """One small and one large for each, as encoders pad and cut."""
    from cueboard.index.features import FaceEncoder, VoiceEncoder, WordsEncoder  # imports torch

    rng = np.random.default_rng(0)
    sounds = [rng.uniform(-0.5, 0.5, size).astype(np.float32) for size in (1_000, 100_000)]
    faces = [rng.integers(0, 256, (side, side, 3), np.uint8) for side in (40, 48, 130)]
    return {
        VoiceEncoder: sounds,
        FaceEncoder: [faces[:1], faces[1:]],
        WordsEncoder: [" Oh NO… 太好了! ", " ".join(map(str, range(600)))],
    }


@contextmanager
def kept_vectors(
    file: Path = FILE, probes: dict[type, Sequence[Any]] | None = None, checked: float = CHECKED
) -> Iterator[None]:
    """In this process alone: the programs that a test starts encode for themselves."""
    file.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(file, timeout=300, isolation_level=None, check_same_thread=False)
    with closing(database), ExitStack() as patches:
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        kept = KeptVectors(database, checked)
        for kind, own in (probes or _probes()).items():
            patches.enter_context(
                patch.object(kind, "encode", kept.around(vars(kind)["encode"], own))
            )
        yield
    # Not from inside `encode`, where cueboard would take it for one bad clip.
    if kept.stale:
        raise StaleVectorsError(
            f"{', '.join(sorted(kept.stale))} no longer gives what {file} held. "
            "Those vectors are dropped; run the tests again."
        )

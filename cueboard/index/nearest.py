"""Exact nearest-neighbour search on FAISS."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np
import torch  # first: on macOS it crashes if FAISS's OpenMP is loaded before it
from numpy.typing import NDArray

from cueboard.core.records import Floats, Integers

# The macOS wheels of torch and FAISS each bring an OpenMP runtime. Their trackers' remedy is to
# allow both and to keep FAISS on one thread.
if sys.platform == "darwin":
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")

import faiss

_SPARE = 16  # rows past those asked for, among which rounding may have put one of them
_BLAS = {"distance_compute_blas_threshold": 100, "distance_compute_blas_database_bs": 8192}
_FEW_VALUES = 500_000  # so few points are searched as fast one query at a time


class Nearest:
    def __init__(self, points: NDArray[np.floating], by: Literal["product", "distance"]) -> None:
        self._points, self._by, self._large = points, by, points.size > _FEW_VALUES
        held = np.zeros((len(points), points.shape[1] + self._large), np.float32)
        torch.from_numpy(held)[:, : points.shape[1]] = torch.tensor(points)  # faster than NumPy
        if self._large and by == "distance":
            # As a last column, the lengths need not be worked out again for each batch.
            held[:, -1] = np.einsum("ij,ij->i", held, held) / -2
        flat = faiss.IndexFlatIP if by == "product" or self._large else faiss.IndexFlatL2
        self._index = flat(held.shape[1])
        self._index.add(held)

    def rows(self, queries: Floats, count: int) -> Integers:
        """For each query, the nearest rows, best first."""
        if not (count := min(count, self._index.ntotal)):
            return np.zeros((len(queries), 0), np.int64)
        if sys.platform == "darwin":
            faiss.omp_set_num_threads(1)  # it holds for the calling thread only
        queries = np.ascontiguousarray(queries, np.float32)
        if not self._large:
            return np.asarray(self._index.search(queries, count)[1])
        # A batch goes through BLAS, which rounds otherwise, so each query's rows are ranked again.
        with _small_batches():
            padded = np.pad(queries, ((0, 0), (0, 1)), constant_values=1)
            found = np.sort(self._index.search(padded, min(count + _SPARE, len(self._points)))[1])
        return np.array([self._ranked(*pair)[:count] for pair in zip(queries, found, strict=True)])

    def _ranked(self, query: Floats, rows: Integers) -> Integers:
        points = self._points[rows].astype(np.float32)
        far = np.sum(-points * query if self._by == "product" else (points - query) ** 2, axis=1)
        return rows.take(np.argsort(far, kind="stable"))


@contextmanager
def _small_batches() -> Iterator[None]:
    """FAISS's own settings are for thousands of queries, and take four times as long for 16."""
    usual = {name: getattr(faiss.cvar, name) for name in _BLAS}
    try:
        for name, value in _BLAS.items():
            setattr(faiss.cvar, name, value)
        yield
    finally:
        for name, value in usual.items():
            setattr(faiss.cvar, name, value)

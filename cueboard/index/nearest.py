"""Exact nearest-neighbour search on FAISS."""

import os
import sys
from typing import Literal

import numpy as np
import torch  # noqa: F401  (on macOS, torch crashes if FAISS's OpenMP is loaded first)
from numpy.typing import NDArray

from cueboard.records import Floats, Integers

# The macOS wheels of torch and FAISS each bring an OpenMP runtime. Their trackers' remedy is to
# allow both and to keep FAISS on one thread.
if sys.platform == "darwin":
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")

import faiss

_SPARE = 16  # rows past those asked for, among which rounding may have put one of them
_FEW_VALUES = 500_000  # so few points are searched as fast one query at a time


class Nearest:
    def __init__(self, points: NDArray[np.floating], by: Literal["product", "distance"]) -> None:
        flat = faiss.IndexFlatIP if by == "product" else faiss.IndexFlatL2
        self._index = flat(points.shape[1])
        self._index.add(np.ascontiguousarray(points, np.float32))
        self._points, self._by = points, by

    def rows(self, queries: Floats, count: int) -> Integers:
        """For each query, the nearest rows, best first."""
        if not (count := min(count, self._index.ntotal)):
            return np.zeros((len(queries), 0), np.int64)
        if sys.platform == "darwin":
            faiss.omp_set_num_threads(1)  # it holds for the calling thread only
        queries = np.ascontiguousarray(queries, np.float32)
        if self._points.size <= _FEW_VALUES:
            return np.asarray(self._index.search(queries, count)[1])
        # A batch goes through BLAS, which rounds otherwise, so each query's rows are ranked again.
        faiss.cvar.distance_compute_blas_threshold, usual = (
            4,
            faiss.cvar.distance_compute_blas_threshold,
        )
        try:
            found = np.sort(self._index.search(queries, min(count + _SPARE, len(self._points)))[1])
        finally:
            faiss.cvar.distance_compute_blas_threshold = usual
        return np.array([self._ranked(*pair)[:count] for pair in zip(queries, found, strict=True)])

    def _ranked(self, query: Floats, rows: Integers) -> Integers:
        points = self._points[rows].astype(np.float32)
        far = np.sum(-points * query if self._by == "product" else (points - query) ** 2, axis=1)
        return rows[np.argsort(far, kind="stable")]

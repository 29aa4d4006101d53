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


class Nearest:
    def __init__(self, points: NDArray[np.floating], by: Literal["product", "distance"]) -> None:
        flat = faiss.IndexFlatIP if by == "product" else faiss.IndexFlatL2
        self._index = flat(points.shape[1])
        self._index.add(np.ascontiguousarray(points, np.float32))

    def rows(self, queries: Floats, count: int) -> Integers:
        """For each query, the nearest rows, best first."""
        if not (count := min(count, self._index.ntotal)):
            return np.zeros((len(queries), 0), np.int64)
        if sys.platform == "darwin":
            faiss.omp_set_num_threads(1)  # it holds for the calling thread only
        return np.asarray(self._index.search(np.ascontiguousarray(queries, np.float32), count)[1])

"""A searchable index in memory."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cueboard.core.records import Floats, Integers
from cueboard.index.entry import Entry, Origin
from cueboard.index.familiarity import Range
from cueboard.index.metric import Metric
from cueboard.index.summary import IndexSummary
from cueboard.index.voting import Voting

_PAGE = 128
_SHORT_PAGE, _MANY_ENTRIES = 16, 50_000  # a large index is searched for speed, not kept small


@dataclass(frozen=True)
class Catalogue:
    """The entries. What every search needs is in arrays; the rest is unpacked when it is shown."""

    pages: NDArray[np.uint8]
    page_ends: Integers
    contents: NDArray[np.bytes_]
    """Their hashes, by which the entries are sorted."""
    sketches: NDArray[np.float16]
    folds: NDArray[np.int8]
    label_numbers: NDArray[np.int16]
    """Each entry's labels by their place in the summary's `prior`, one entry after another."""
    label_ends: NDArray[np.int32]

    @classmethod
    def of(cls, entries: Sequence[Entry], labels: Sequence[str], folds: Integers) -> Catalogue:
        pages = _pages(entries)
        place = {label: number for number, label in enumerate(labels)}
        own = [[place[label] for label in entry.labels if label in place] for entry in entries]
        sketches = np.array([entry.identity.sketch() for entry in entries], np.float16)
        return cls(
            pages=np.frombuffer(b"".join(pages), np.uint8),
            page_ends=np.cumsum([0, *map(len, pages)]),
            contents=np.array([entry.identity.content for entry in entries], np.bytes_),
            sketches=sketches if sketches.any() else sketches[:0],
            folds=folds.astype(np.int8),
            label_numbers=np.array([number for one in own for number in one], np.int16),
            label_ends=np.cumsum([0, *map(len, own)], dtype=np.int32),
        )

    def labels(self, numbers: Integers) -> list[tuple[int, ...]]:
        """Each entry's, by their places."""
        spans = zip(
            self.label_ends[numbers].tolist(), self.label_ends[numbers + 1].tolist(), strict=True
        )
        return [tuple(self.label_numbers[first:last].tolist()) for first, last in spans]

    def entry(self, number: int) -> Entry:
        page, line = divmod(number, self._page_size)
        return Entry.model_validate_json(self._lines(page)[line])

    def __iter__(self) -> Iterator[Entry]:
        for page in range(len(self.page_ends) - 1):
            yield from map(Entry.model_validate_json, self._lines(page))

    @cached_property
    def _page_size(self) -> int:
        return len(self._lines(0))

    def _lines(self, page: int) -> list[bytes]:
        packed = self.pages[self.page_ends[page] : self.page_ends[page + 1]]
        return zlib.decompress(packed.tobytes()).split(b"\n")

    def tallies(self, numbers: Integers, labels: int) -> Floats:
        """For each row of entry numbers, the sum of their labels. An entry's labels share 1."""
        firsts = self.label_ends[numbers].ravel()
        sizes = self.label_ends[numbers + 1].ravel() - firsts
        owners = np.repeat(np.arange(numbers.size), sizes)
        places = firsts[owners] + np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
        cells = owners // max(numbers.shape[1], 1) * labels + self.label_numbers[places]
        sums = np.bincount(cells, 1 / sizes[owners], len(numbers) * labels)
        return sums.reshape(len(numbers), labels).astype(np.float32)


def without_origins(entries: Sequence[Entry]) -> bytes:
    """For the index's hash, which must be the same wherever the recordings lie."""
    return b"".join(_pages(entries, set(Origin.model_fields)))


def _pages(entries: Sequence[Entry], without: set[str] | None = None) -> list[bytes]:
    lines = [entry.model_dump_json(exclude_defaults=True, exclude=without) for entry in entries]
    size = _SHORT_PAGE if len(lines) > _MANY_ENTRIES else _PAGE
    return [
        zlib.compress("\n".join(lines[first : first + size]).encode())
        for first in range(0, len(lines), size)
    ]


@dataclass(frozen=True)
class Space:
    """Row i of `points` belongs to entry `numbers[i]`."""

    numbers: Integers
    points: NDArray[np.floating]


@dataclass(frozen=True)
class FittedSpace(Space):
    metric: Metric
    range: Range
    voting: Voting

    @property
    def voters(self) -> int:
        return count_voters(len(self.numbers))


@dataclass(frozen=True)
class Carryover:
    matrix: Floats
    """From earlier turns' points in the words channel to a shift in that space."""


@dataclass(frozen=True)
class Contents:
    summary: IndexSummary
    catalogue: Catalogue
    spaces: Mapping[str, Space]
    carryover: Carryover | None = None


def count_voters(entries: int) -> int:
    """In a small index, many neighbours would be most of it and only echo its label counts."""
    return min(100, max(3, round(1.5 * entries**0.5)))

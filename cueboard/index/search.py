"""Finding a segment's nearest precedent, never the clip itself."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from cueboard.core.records import Floats, Integers
from cueboard.index.carryover import EarlierPoint, lifts_of
from cueboard.index.contents import Contents, FittedSpace
from cueboard.index.entry import Entry
from cueboard.index.metric import unit
from cueboard.index.nearest import Nearest
from cueboard.media.identity import Identity

_SUSPECTED_COPIES = 12
_LEAST_LIKENESS = 0.5  # of a suspect's sketch; below it, the entry is not worth unpacking


class Neighbour(NamedTuple):
    number: int
    similarity: float
    labels: tuple[int, ...] = ()
    """By their places in the summary's `prior`."""


@dataclass(frozen=True)
class ChannelReading:
    """What one channel makes of a segment. Shares follow the labels of the summary's `prior`."""

    shares: Floats
    base: Floats
    familiarity: float
    nearness: float
    neighbours: list[Neighbour]
    voters: int = 0
    """How many of them vote."""


@dataclass(frozen=True)
class Query:
    identity: Identity
    vectors: Mapping[str, Floats]
    earlier: Sequence[tuple[Floats, bool]] = ()
    """The words vectors of earlier turns, in order, and whether each is the same speaker's."""
    earlier_space: str = ""


@dataclass(frozen=True)
class Searched:
    in_index: bool
    readings: dict[str, ChannelReading]
    fused: list[Neighbour]
    """By the paper's channels."""
    carried: dict[int, Floats]
    """How far earlier turns, by their places in the query, move each label's log-odds."""


class Index:
    def __init__(self, contents: Contents) -> None:
        self.summary = contents.summary
        self._catalogue, self._spaces = contents.catalogue, contents.spaces
        self._carryover = contents.carryover
        self._unfitted = {n for n, one in self._spaces.items() if not isinstance(one, FittedSpace)}
        self._numpy_threads = ThreadpoolController().select(threading_layer="pthreads")
        self._searchers: dict[str, Nearest] = {}
        self._fused: dict[tuple[str, ...], tuple[Integers, Floats, Nearest]] = {}

    def entry(self, number: int) -> Entry:
        return self._catalogue.entry(number)

    def search(self, queries: Sequence[Query], shown: int) -> list[Searched]:
        """Many at once share each pass over the entries, and get what each would alone."""
        # NumPy's threads spin on after their work, and would hold up FAISS's and torch's.
        with self._numpy_threads.limit(limits=1):
            return self._search(queries, shown)

    def _search(self, queries: Sequence[Query], shown: int) -> list[Searched]:
        copies = self.copies_of([query.identity for query in queries])
        asking: dict[str | tuple[str, ...], list[int]] = defaultdict(list)
        for n, query in enumerate(queries):
            for name in query.vectors.keys() - self._unfitted:
                asking[name].append(n)
            if papers := tuple(sorted(query.vectors.keys() & self._unfitted)):
                asking[papers].append(n)
        readings: dict[tuple[int, str], ChannelReading] = {}
        fused: dict[int, list[Neighbour]] = {}
        for key, numbers in asking.items():
            given, own = [queries[n].vectors for n in numbers], [copies[n] for n in numbers]
            if isinstance(key, tuple):
                fused |= zip(numbers, self._fuse(key, given, own, shown), strict=True)
            else:
                found = self.read(key, [vectors[key] for vectors in given], own, shown)
                readings |= {(n, key): one for n, one in zip(numbers, found, strict=True)}
        return [
            Searched(
                bool(copies[n].size),
                {name: readings[n, name] for name in query.vectors if (n, name) in readings},
                fused.get(n, []),
                self._carried(query, copies[n]),
            )
            for n, query in enumerate(queries)
        ]

    def _carried(self, query: Query, copies: Integers) -> dict[int, Floats]:
        """For a clip in the index, only its own speaker's turns count, read by the map that was
        fitted without that speaker. The others' labels are in every map that it could use."""
        words = self._spaces.get(query.earlier_space)
        if not (self._carryover and isinstance(words, FittedSpace)):
            return {}
        fold = self._fold_of(copies)
        heard = {
            place: EarlierPoint(words.metric.project(vector, fold), own, len(query.earlier) - place)
            for place, (vector, own) in enumerate(query.earlier)
            if fold is None or (own and self.summary.speakers)
        }
        if not heard:
            return {}
        return dict(zip(heard, lifts_of(self._carryover, words, [*heard.values()]), strict=True))

    def _fold_of(self, copies: Integers) -> int | None:
        return int(self._catalogue.folds[copies[0]]) if copies.size else None

    def copies_of(self, identities: Sequence[Identity]) -> list[Integers]:
        """For each, the entries that are this very clip, re-encoded ones included."""
        wanted = [one.sketches_of_copies() for one in identities]
        sketches = np.array([sketch for own in wanted for sketch in own])
        nearest = self._sketches.rows(sketches, _SUSPECTED_COPIES) if len(sketches) else ()
        alike = (
            rows[self._catalogue.sketches[rows] @ sketch > _LEAST_LIKENESS].tolist()
            for sketch, rows in zip(sketches, nearest, strict=True)
        )
        return [
            self._copies(one, set().union(*islice(alike, len(own))))
            for one, own in zip(identities, wanted, strict=True)
        ]

    def _copies(self, identity: Identity, suspects: set[int]) -> Integers:
        others = (self.entry(number).identity for number in suspects)
        same = {identity.content, *(one.content for one in others if one.same_clip(identity))}
        contents, wanted = self._catalogue.contents, np.array(list(same), np.bytes_)
        spans = zip(
            contents.searchsorted(wanted), contents.searchsorted(wanted, "right"), strict=True
        )
        found = (number for span in spans for number in range(*span))
        return np.array(sorted(found), np.int64)

    def read(
        self, name: str, vectors: Sequence[Floats], copies: Sequence[Integers], shown: int
    ) -> list[ChannelReading]:
        """A clip that is in the index is read by the map that was fitted without it."""
        space = self._spaces[name]
        assert isinstance(space, FittedSpace)
        if name not in self._searchers:
            self._searchers[name] = Nearest(space.points, "distance")
        points = np.array(
            list(map(space.metric.project, vectors, map(self._fold_of, copies), strict=True))
        )
        found = _nearest(self._searchers[name], points, max(space.voters, shown), copies)
        each = zip(vectors, points, found, copies, strict=True)
        return [self._reading(space, *one, shown) for one in each]

    def _reading(
        self,
        space: FittedSpace,
        vector: Floats,
        point: Floats,
        rows: Integers,
        copies: Integers,
        shown: int,
    ) -> ChannelReading:
        rows = rows[~np.isin(space.numbers[rows], copies)][: max(space.voters, shown)]
        base, numbers = space.voting.base, space.numbers[rows]
        (tallies,) = self._catalogue.tallies(numbers[None, : space.voters], len(base))
        cosines = unit(space.points[rows].astype(np.float32)) @ unit(point)
        return ChannelReading(
            base * np.exp(space.voting.lifts(point, tallies)),
            base,
            *space.range.place(vector),
            list(
                map(
                    Neighbour,
                    numbers.tolist(),
                    cosines.tolist(),
                    self._catalogue.labels(numbers),
                    strict=True,
                )
            ),
            min(space.voters, len(numbers)),
        )

    def _fuse(
        self,
        channels: tuple[str, ...],
        queries: Sequence[Mapping[str, Floats]],
        copies: Sequence[Integers],
        count: int,
    ) -> list[list[Neighbour]]:
        """The paper's search: the best by mean cosine over the query's channels, exactly.

        An entry that lacks one of the channels scores 0 there.
        """
        numbers, points, nearest = self._side_by_side(channels)
        asked = np.array([np.concatenate([unit(one[c]) for c in channels]) for one in queries])
        nearest_rows, found = _nearest(nearest, asked, count, copies), []
        for point, rows, own in zip(asked, nearest_rows, copies, strict=True):
            rows = rows[~np.isin(numbers[rows], own)][:count]
            similarities = points[rows] @ point / len(channels)
            found.append(
                list(map(Neighbour, numbers[rows].tolist(), similarities.tolist(), strict=True))
            )
        return found

    @cached_property
    def _sketches(self) -> Nearest:
        # Between near twins, a product would be decided by how their 16-bit lengths were rounded.
        return Nearest(self._catalogue.sketches, "distance")

    def _side_by_side(self, channels: tuple[str, ...]) -> tuple[Integers, Floats, Nearest]:
        """Side by side, the channels' inner product is the sum of their similarities."""
        if channels not in self._fused:
            spaces = [self._spaces[channel] for channel in channels]
            numbers = np.unique(np.concatenate([space.numbers for space in spaces]))
            blocks = []
            for space in spaces:
                block = np.zeros((len(numbers), space.points.shape[1]), np.float32)
                block[np.searchsorted(numbers, space.numbers)] = space.points
                blocks.append(block)
            points = np.hstack(blocks)
            self._fused[channels] = (numbers, points, Nearest(points, "product"))
        return self._fused[channels]


def _nearest(
    among: Nearest, points: Floats, count: int, copies: Sequence[Integers]
) -> list[Integers]:
    """That many besides each one's copies. Asked for more, FAISS may break ties otherwise."""
    extra, found = np.array(list(map(len, copies))), dict[int, Integers]()
    for more in np.unique(extra).tolist():
        alike = np.flatnonzero(extra == more)
        found |= zip(alike.tolist(), among.rows(points[alike], count + more), strict=True)
    return [found[number] for number in range(len(points))]

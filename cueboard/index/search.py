"""Finding a segment's nearest precedent, never the clip itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cueboard.index.contents import Contents, FittedSpace
from cueboard.index.entry import Channel, Entry, SpaceName, Vectors
from cueboard.index.metric import unit
from cueboard.index.nearest import Nearest
from cueboard.media.identity import Identity
from cueboard.records import Floats, Integers

_SUSPECTED_COPIES = 12


@dataclass(frozen=True)
class Neighbour:
    number: int
    similarity: float


@dataclass(frozen=True)
class Reading:
    """What one channel makes of a segment. Shares follow the labels of the summary's `prior`."""

    shares: Floats
    base: Floats
    familiarity: float
    nearness: float
    neighbours: list[Neighbour]


class Index:
    def __init__(self, contents: Contents) -> None:
        self.summary = contents.summary
        self._catalogue, self._spaces = contents.catalogue, contents.spaces
        self._searchers: dict[SpaceName, Nearest] = {}
        self._fused: dict[tuple[Channel, ...], tuple[Integers, Floats, Nearest]] = {}

    def entry(self, number: int) -> Entry:
        return self._catalogue.entry(number)

    def copies_of(self, identity: Identity) -> Integers:
        """The entries that are this very clip, re-encoded ones included."""
        same = {identity.content}
        if identity.contour:
            (alike,) = self._sketches.rows(identity.sketch()[None], _SUSPECTED_COPIES)
            suspects = (self.entry(number).identity for number in alike.tolist())
            same |= {other.content for other in suspects if other.same_clip(identity)}
        contents, wanted = self._catalogue.contents, np.array(list(same), np.bytes_)
        spans = zip(
            contents.searchsorted(wanted), contents.searchsorted(wanted, "right"), strict=True
        )
        found = (number for span in spans for number in range(*span))
        return np.array(sorted(found), np.int64)

    def read(self, name: SpaceName, vector: Floats, copies: Integers, shown: int) -> Reading:
        """A clip that is in the index is read by the map that was fitted without it."""
        space = self._spaces[name]
        assert isinstance(space, FittedSpace)
        if name not in self._searchers:
            self._searchers[name] = Nearest(space.points, "distance")
        fold = int(self._catalogue.folds[copies[0]]) if copies.size else None
        point = space.metric.project(vector, fold)
        (rows,) = self._searchers[name].rows(point[None], max(space.voters, shown) + len(copies))
        rows = rows[~np.isin(space.numbers[rows], copies)]
        base = space.voting.base
        (tallies,) = self._catalogue.tallies(space.numbers[None, rows[: space.voters]], len(base))
        cosines = unit(space.points[rows[:shown]].astype(np.float32)) @ unit(point)
        return Reading(
            base * np.exp(space.voting.lifts(point, tallies)),
            base,
            *space.range.place(vector),
            list(map(Neighbour, space.numbers[rows].tolist(), cosines.tolist())),
        )

    def fused(self, query: Vectors, copies: Integers, count: int) -> list[Neighbour]:
        """The paper's search: the best by mean cosine over the query's channels, exactly.

        An entry that lacks one of the channels scores 0 there.
        """
        channels = tuple(sorted(query))
        numbers, points, nearest = self._side_by_side(channels)
        point = np.concatenate([unit(query[channel]) for channel in channels])
        (rows,) = nearest.rows(point[None], count + len(copies))
        rows = rows[~np.isin(numbers[rows], copies)][:count]
        similarities = points[rows] @ point / len(channels)
        return list(map(Neighbour, numbers[rows].tolist(), similarities.tolist()))

    @cached_property
    def _sketches(self) -> Nearest:
        return Nearest(self._catalogue.sketches, "product")

    def _side_by_side(self, channels: tuple[Channel, ...]) -> tuple[Integers, Floats, Nearest]:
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

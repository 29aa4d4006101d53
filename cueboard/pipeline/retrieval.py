"""Precedent for a segment, found from its signals and never from what the agents say."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal

import numpy as np

from cueboard.backbone.batcher import Batcher
from cueboard.core.cost import Cost, Meter
from cueboard.core.hardware import compute
from cueboard.core.labels import NEUTRAL
from cueboard.core.records import Floats
from cueboard.core.turns import Turn
from cueboard.index.encoders import Encoders
from cueboard.index.entry import Channel, Precedent, SpaceName
from cueboard.index.search import ChannelReading, Index, Neighbour, Query, Searched
from cueboard.index.summary import IndexSummary
from cueboard.media.opened import OpenedClip
from cueboard.media.signals import Signals
from cueboard.pipeline.pooling import unless_blank, weighted
from cueboard.pipeline.prediction import Vote
from cueboard.scoring.probabilities import Probabilities, likeliest, rounded, scaled_to_one
from cueboard.scoring.vocabulary import Vocabulary

SHOWN = 5
CONTEXT = "precedent:context"
_SEARCHED_AT_ONCE = 64
_LISTED = 30  # of an open vocabulary's many labels, in a stored vote

Found = tuple[Channel | Literal["fused"], Neighbour]


@dataclass(frozen=True)
class Retrieved:
    prior: Probabilities
    breadth: float = 1.0
    precedents: tuple[Precedent, ...] = ()
    votes: tuple[Vote, ...] = ()
    nearness: float | None = None
    """0 to 1: how like the precedent the segment is, over the channels that count."""
    in_index: bool = False
    rarity_boost: float = 0.0
    carried: tuple[Turn, str] | None = None
    """The label that earlier turns do most for, and the turn that does most for it."""

    @property
    def trusted(self) -> tuple[Precedent, ...]:
        """Precedents that no reliable channel found are only shown; nothing rests on them."""
        return () if self.nearness is None else self.precedents


class Retriever:
    def __init__(
        self,
        index: Index,
        encoders: Encoders,
        vocabulary: Vocabulary,
        calibrated: Mapping[str, float],
        *,
        fused: bool,
    ) -> None:
        """`fused` is the paper's retrieval: its channels at equal weight, top five."""
        self._fused, self._batcher = fused, Batcher(self._search, _SEARCHED_AT_ONCE, 1)
        self._index, self._encoders, self._vocabulary = index, encoders, vocabulary
        summary = index.summary
        self._labels = list(summary.prior)
        self._prior = vocabulary.prior(summary.prior)
        self._knows_every_label = len(vocabulary.tally(summary.prior)) == len(
            vocabulary.closed or ()
        )
        self._breadth = _breadth(summary, vocabulary)
        self._calibrated = calibrated
        self._usual: dict[str, Probabilities] = {}
        self._channels = summary.searched_by("paper" if fused else "full")

    def voices(self, source: OpenedClip) -> list[Floats]:
        voices = map(source.voice, source.segments)
        return [self._encoders.of("voice").encode(voice) for voice in voices if voice.size]

    async def find(self, signals: Signals, baseline: Floats | None, meter: Meter) -> Retrieved:
        query = await compute(self._query, signals, baseline, meter)
        searched, seconds = await self._batcher.submit(query, None, 0)
        meter.add("retrieval", Cost(seconds=seconds))
        if not self._fused:
            retrieved = self._by_channel(searched, signals.face_support)
            return self._in_context(retrieved, searched.carried, signals.earlier)
        precedents = self._numbered([("fused", neighbour) for neighbour in searched.fused])
        return Retrieved(self._prior, precedents=precedents, in_index=searched.in_index)

    def _query(self, signals: Signals, baseline: Floats | None, meter: Meter) -> Query:
        vectors: dict[SpaceName, Floats] = {}
        with meter.timing("retrieval"):
            encoded = self._encoders.encode(signals, self._channels, signals.transcript)
            earlier = [
                (self._encoders.of("words").encode(turn.text), signals.is_own(turn))
                for turn in (signals.earlier if self._index.summary.context else ())
            ]
        for channel, vector in encoded.items():
            if channel == "voice" and baseline is not None:
                vectors["speaker_voice"] = vector - baseline
            else:
                vectors[channel] = vector
        return Query(signals.source.identity, vectors, earlier)

    def _search(self, queries: list[Query]) -> list[tuple[Searched, float]]:
        began = time.perf_counter()
        found = self._index.search(queries, SHOWN)
        return [(one, (time.perf_counter() - began) / len(found)) for one in found]

    def _by_channel(self, searched: Searched, face_support: float) -> Retrieved:
        """Each channel votes apart, and the precedents shown are each channel's best in turn."""
        rankings: list[list[Found]] = []
        votes, heeded, nearnesses = [], [], []
        for space, reading in searched.readings.items():
            channel: Channel = "voice" if space == "speaker_voice" else space
            rankings.append([(channel, neighbour) for neighbour in reading.neighbours])
            own = self._index.summary.channels[space]
            reliability = self._calibrated.get(source := f"precedent:{space}", own.weight)
            support = reading.familiarity * (face_support if channel == "face" else 1.0)
            if own.weight and (
                vote := self._vote(source, reading, reliability, support, own.blank_discount)
            ):
                votes.append(vote)
                if reliability:
                    telling = self._unless_blank(vote.odds, reading, own.blank_discount)
                    heeded.append(reliability * telling + 1e-9)
                    nearnesses.append(reading.nearness)
        distinct: dict[int, Found] = {}
        for found in (one for rank in zip_longest(*rankings) for one in rank if one):
            distinct.setdefault(found[1].number, found)
        return Retrieved(
            self._prior,
            self._breadth,
            self._numbered(list(distinct.values())[:SHOWN]),
            tuple(votes),
            float(np.average(nearnesses, weights=heeded)) if heeded else None,
            searched.in_index,
            self._index.summary.rarity_boost if self._vocabulary.closed else 0.0,
        )

    def _in_context(
        self, retrieved: Retrieved, carried: Mapping[int, Floats], earlier: Sequence[Turn]
    ) -> Retrieved:
        if not carried:
            return retrieved
        base = np.array(list(self._index.summary.prior.values()), np.float32)
        shares = base * np.exp(np.sum(list(carried.values()), axis=0))
        reading = ChannelReading(shares / shares.sum(), base, 1.0, 1.0, [])
        vote = self._vote(CONTEXT, reading, self._calibrated.get(CONTEXT, 1.0), 1.0, 0.0)
        if not (vote and vote.usual):
            return retrieved
        label = likeliest({one: vote.odds[one] - usual for one, usual in vote.usual.items()})

        def share_after(place: int) -> float:
            moved = self._named(base * np.exp(carried[place]), base)
            return self._vocabulary.tally(moved).get(label, 0.0)

        cause = earlier[max(carried, key=share_after)]
        return replace(retrieved, votes=(*retrieved.votes, vote), carried=(cause, label))

    def _vote(
        self,
        source: str,
        reading: ChannelReading,
        reliability: float,
        support: float,
        blank_discount: float,
    ) -> Vote | None:
        """None if the channel cannot choose among the closed labels."""
        words = self._named(reading.shares, reading.base)
        odds = self._tally(words)
        if source not in self._usual:
            self._usual[source] = self._tally(self._named(reading.base, reading.base))
        if not odds:
            return None
        support *= self._unless_blank(odds, reading, blank_discount)
        more = {}
        if not self._vocabulary.closed:
            odds, more["words"] = _likeliest(odds), rounded(_likeliest(words))
        elif self._vocabulary.meanings:
            counted = {w: share for w, share in words.items() if self._vocabulary.candidates_for(w)}
            more["words"] = rounded(_likeliest(counted))
        usual = {label: self._usual[source][label] for label in odds}
        return weighted(source, rounded(odds), reliability, support, usual=rounded(usual), **more)

    def _tally(self, words: Probabilities) -> Probabilities:
        """What falls outside a closed set says nothing for a label that another channel knows."""
        odds = self._vocabulary.tally(words)
        if not self._knows_every_label:
            return odds
        return scaled_to_one(odds) if len(odds) > 1 else {}

    def _unless_blank(self, odds: Probabilities, reading: ChannelReading, discount: float) -> float:
        """By the index's own labels too, since a closed set may have none that is only calm."""
        if not discount:
            return 1.0
        calm = {NEUTRAL: sum(s for one, s in odds.items() if self._vocabulary.calm_share(one) == 1)}
        own = scaled_to_one(self._named(reading.shares, reading.base))
        return min(unless_blank(calm, discount), unless_blank(own, discount))

    def _named(self, shares: Floats, base: Floats) -> Probabilities:
        return {self._labels[n]: float(shares[n]) for n in np.flatnonzero(base)}

    def _numbered(self, found: Sequence[Found]) -> tuple[Precedent, ...]:
        return tuple(
            Precedent(
                id=f"P{rank}",
                name=entry.name,
                labels=entry.labels,
                description=entry.description,
                channel=channel,
                similarity=round(neighbour.similarity, 4),
            )
            for rank, (channel, neighbour) in enumerate(found, 1)
            for entry in [self._index.entry(neighbour.number)]
        )


def _breadth(summary: IndexSummary, vocabulary: Vocabulary) -> float:
    """A closed set may merge a clip's labels, or leave some of them out."""
    kept = {one: share for one, share in summary.prior.items() if vocabulary.candidates_for(one)}
    merged = not vocabulary.closed or len(kept) > len(vocabulary.closed)
    whole = summary.family_breadth if merged else summary.label_breadth
    return round(max(1.0, whole * sum(kept.values())), 2)


def _likeliest(odds: Probabilities) -> Probabilities:
    return dict(sorted(odds.items(), key=lambda item: -item[1])[:_LISTED])

"""Precedent for a segment, found from its signals and never from what the agents say."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cueboard.backbone.batcher import Batcher
from cueboard.core.cost import Cost, Meter
from cueboard.core.hardware import compute
from cueboard.core.labels import NEUTRAL
from cueboard.core.records import Floats
from cueboard.core.turns import Turn
from cueboard.index.channel import Channel
from cueboard.index.encoders import Encoders
from cueboard.index.entry import PRECEDENTS_SHOWN, Origin, Precedent
from cueboard.index.search import ChannelReading, Index, Neighbour, Query, Searched
from cueboard.index.summary import IndexSummary
from cueboard.media.opened import OpenedClip
from cueboard.media.segments import Segment
from cueboard.media.signals import Signals
from cueboard.scoring.lexicon import family_of
from cueboard.scoring.probabilities import (
    Probabilities,
    likeliest,
    rounded,
    scaled_to_one,
    unless_blank,
)
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.context import Retrieved, Voter
from cueboard.sources.paper_precedent import FUSED
from cueboard.sources.registry import CHANNELS, SPACES
from cueboard.sources.source import Opinion
from cueboard.sources.turns_precedent import EARLIER_TURNS

_SEARCHED_AT_ONCE = 64
_LISTED = 30  # of an open vocabulary's many labels, in a stored vote
_TOLD_OF_AN_ENTRY = {"name", "labels", "description", *Origin.model_fields}
_CHANNEL_OF = {one.baseline_space: name for name, one in CHANNELS.items() if one.baseline_space}


class Retriever:
    def __init__(
        self,
        index: Index,
        channels: Sequence[Channel],
        encoders: Encoders,
        vocabulary: Vocabulary,
        weights: Mapping[str, float],
    ) -> None:
        self._index, self._channels, self._encoders = index, channels, encoders
        self._vocabulary, self._weights = vocabulary, weights
        self._batcher, summary = Batcher(self._search, _SEARCHED_AT_ONCE, 1), index.summary
        self._labels = list(summary.prior)
        self._prior = vocabulary.prior(summary.prior)
        self._knows_every_label = len(vocabulary.tally(summary.prior)) == len(
            vocabulary.closed or ()
        )
        self._breadth = _breadth(summary, vocabulary)
        self._usual: dict[str, Probabilities] = {}

    def voices(self, opened: OpenedClip) -> list[Floats]:
        (channel,) = _CHANNEL_OF.values()
        voices = map(opened.voice, opened.segments)
        return [self._encoders.of(channel).encode(voice) for voice in voices if voice.size]

    def as_indexed(self, opened: OpenedClip, segment: Segment) -> OpenedClip:
        """Under whichever of the segment's identities the index holds, or it would find itself."""
        identities = list(dict.fromkeys([opened.identity, *opened.identities(segment)]))
        pairs = zip(identities, self._index.copies_of(identities), strict=True)
        return next((replace(opened, identity=one) for one, copies in pairs if copies.size), opened)

    async def find(self, signals: Signals, baseline: Floats | None, meter: Meter) -> Retrieved:
        query = await compute(self._query, signals, baseline, meter)
        searched, seconds = await self._batcher.submit(query, None, 0)
        meter.add("retrieval", Cost(seconds=seconds))
        if not searched.fused:
            return self._after_turns(self._by_channel(searched), searched.carried, signals.earlier)
        ranked = enumerate(searched.fused, 1)
        precedents = tuple(self._precedent(FUSED.space, one, f"P{rank}") for rank, one in ranked)
        return Retrieved(self._prior, precedents=precedents, in_index=searched.in_index)

    def _query(self, signals: Signals, baseline: Floats | None, meter: Meter) -> Query:
        names, vectors = [channel.name for channel in self._channels], {}
        carrying = [one.name for one in self._channels if one.reads_earlier_turns]
        with meter.timing("retrieval"):
            encoded = self._encoders.encode(signals, names, signals.transcript)
            earlier = [
                (self._encoders.of(carrying[0]).encode(turn.text), signals.is_own(turn))
                for turn in (signals.earlier if carrying and self._index.summary.context else ())
            ]
        for name, vector in encoded.items():
            if baseline is not None and (space := CHANNELS[name].baseline_space):
                vectors[space] = vector - baseline
            else:
                vectors[name] = vector
        return Query(signals.opened.identity, vectors, earlier, *carrying)

    def _search(self, queries: list[Query]) -> list[tuple[Searched, float]]:
        began = time.perf_counter()
        found = self._index.search(queries, PRECEDENTS_SHOWN)
        return [(one, (time.perf_counter() - began) / len(found)) for one in found]

    def _by_channel(self, searched: Searched) -> Retrieved:
        voters, opinions, heeded, nearnesses = {}, {}, [], []
        for space, reading in searched.readings.items():
            source, own = SPACES[space].name, self._index.summary.channels[space]
            voters[source] = [self._voter(space, one) for one in reading.neighbours]
            if own.weight and (found := self._opinion(space, reading, own.blank_discount)):
                opinion, expressed = found
                voting = voters[source][: reading.voters]
                counts = Counter(label for voter in voting for label in voter.candidates)
                nearest = dict(sorted(counts.items()))
                opinions[space] = replace(opinion, neighbours=len(voting), nearest=nearest)
                if reliability := self._weights[source]:
                    heeded.append(reliability * expressed + 1e-9)
                    nearnesses.append(reading.nearness)
        return Retrieved(
            self._prior,
            self._breadth,
            opinions=opinions,
            nearness=float(np.average(nearnesses, weights=heeded)) if heeded else None,
            in_index=searched.in_index,
            rarity_boost=self._index.summary.rarity_boost if self._vocabulary.closed else 0.0,
            voters=voters,
        )

    def _after_turns(
        self, retrieved: Retrieved, carried: Mapping[int, Floats], earlier: Sequence[Turn]
    ) -> Retrieved:
        if not carried:
            return retrieved
        base = np.array(list(self._index.summary.prior.values()), np.float32)
        shares = base * np.exp(np.sum(list(carried.values()), axis=0))
        reading = ChannelReading(shares / shares.sum(), base, 1.0, 1.0, [])
        if not (found := self._opinion(EARLIER_TURNS.space, reading, 0.0)):
            return retrieved
        own, usual = found[0].probabilities, found[0].usual or {}
        label = likeliest({one: own[one] - usual[one] for one in usual})

        def share_after(place: int) -> float:
            moved = self._named(base * np.exp(carried[place]), base)
            return self._vocabulary.tally(moved).get(label, 0.0)

        opinions = {**retrieved.opinions, EARLIER_TURNS.space: found[0]}
        cause = earlier[max(carried, key=share_after)]
        return replace(retrieved, opinions=opinions, carried=(cause, label))

    def _opinion(
        self, space: str, reading: ChannelReading, blank_discount: float
    ) -> tuple[Opinion, float] | None:
        """With how far it counts for having found an emotion at all.

        None if the channel cannot choose among the closed labels.
        """
        vocabulary, words = self._vocabulary, self._named(reading.shares, reading.base)
        if not (shares := self._tally(words)):
            return None
        if space not in self._usual:
            self._usual[space] = self._tally(self._named(reading.base, reading.base))
        # By the index's own labels too, since a closed set may have none that is only calm.
        by_word = unless_blank(scaled_to_one(words), blank_discount) if blank_discount else 1.0

        def expressed(by_label: Probabilities) -> float:
            if not blank_discount:
                return 1.0
            calm = sum(share for one, share in by_label.items() if vocabulary.calm_share(one) == 1)
            return min(unless_blank({NEUTRAL: calm}, blank_discount), by_word)

        support = reading.familiarity * expressed(shares)
        if not vocabulary.closed:
            shares = _likeliest(shares)
        else:
            counted = filter(vocabulary.candidates_for, words if vocabulary.meanings else ())
            words = {word: words[word] for word in counted}
        usual = rounded({label: self._usual[space][label] for label in shares})
        opinion = Opinion(rounded(shares), support, usual, rounded(_likeliest(words)))
        return opinion, expressed(opinion.probabilities)

    def _tally(self, words: Probabilities) -> Probabilities:
        """What falls outside a closed set says nothing for a label that another channel knows."""
        shares = self._vocabulary.tally(words)
        if not self._knows_every_label:
            return shares
        return scaled_to_one(shares) if len(shares) > 1 else {}

    def _named(self, shares: Floats, base: Floats) -> Probabilities:
        return {self._labels[n]: float(shares[n]) for n in np.flatnonzero(base)}

    def _voter(self, space: str, found: Neighbour) -> Voter:
        labels = [self._labels[n] for n in found.labels]
        # One outside a closed set still shows what the segment is really like.
        candidates = self._vocabulary.candidates_of(labels) or set(map(family_of, labels))
        precedent = partial(self._precedent, _CHANNEL_OF.get(space, space), found)
        return Voter(found.number, candidates, precedent)

    def _precedent(self, channel: str, found: Neighbour, key: str) -> Precedent:
        own = self._index.entry(found.number).model_dump(include=_TOLD_OF_AN_ENTRY)
        return Precedent(id=key, channel=channel, similarity=round(found.similarity, 4), **own)


def _breadth(summary: IndexSummary, vocabulary: Vocabulary) -> float:
    """A closed set may merge a clip's labels, or leave some of them out."""
    kept = {one: share for one, share in summary.prior.items() if vocabulary.candidates_for(one)}
    merged = not vocabulary.closed or len(kept) > len(vocabulary.closed)
    whole = summary.family_breadth if merged else summary.label_breadth
    return round(max(1.0, whole * sum(kept.values())), 2)


def _likeliest(shares: Probabilities) -> Probabilities:
    return dict(sorted(shares.items(), key=lambda item: -item[1])[:_LISTED])

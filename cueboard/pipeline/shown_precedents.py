"""Choosing the precedents to show: the nearest of those behind the votes that counted."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from cueboard.index.entry import PRECEDENTS_SHOWN
from cueboard.pipeline.grounds import Grounds, grounds_for
from cueboard.pipeline.prediction import Answer
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.context import Retrieved, Voter


def with_precedents(answer: Answer, retrieved: Retrieved, vocabulary: Vocabulary) -> Answer:
    grounds = grounds_for(answer, vocabulary)
    distinct: dict[int, Voter] = {}
    for voter in _in_order(answer, grounds, retrieved):
        distinct.setdefault(voter.number, voter)
    shown = {f"P{n}": one for n, one in enumerate([*distinct.values()][:PRECEDENTS_SHOWN], 1)}
    precedents = tuple(
        voter.precedent(key).model_copy(update={"agrees": grounds.label in voter.candidates})
        for key, voter in shown.items()
    )
    votes = []
    for vote in answer.votes:
        own = {one.number for one in retrieved.voters.get(vote.source, ())[: vote.neighbours]}
        keys = (key for key, voter in shown.items() if voter.number in own)
        votes.append(vote.model_copy(update={"claims": (*vote.claims, *keys)}))
    return answer.model_copy(update={"precedents": precedents, "votes": tuple(votes)})


def _in_order(answer: Answer, grounds: Grounds, retrieved: Retrieved) -> Iterator[Voter]:
    """One for each of the description's grounds to cite, and then each channel's in turn."""
    voters, told = retrieved.voters, [*grounds.reasons, *grounds.against]
    for ground in told:
        own = voters.get(ground.source, ())[: ground.reading.neighbours]
        yield from [one for one in own if ground.reading.label in one.candidates][:1]
    counted = [vote.source for vote in answer.votes if vote.weight]
    # With no vote to explain, the nearest are still worth a look.
    for sources in ([one.source for one in told], counted, voters):
        if nearest := [voters[one][:PRECEDENTS_SHOWN] for one in sources if one in voters]:
            yield from filter(None, chain.from_iterable(zip_longest(*nearest)))
            return

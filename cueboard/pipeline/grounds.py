"""Choosing the evidence that a description is written from, and so cites."""

from collections.abc import Sequence
from dataclasses import dataclass

from cueboard.core.labels import NEUTRAL, normalise
from cueboard.index.entry import Precedent
from cueboard.pipeline.decision import Decision
from cueboard.pipeline.pooling import lifts
from cueboard.pipeline.prediction import Vote
from cueboard.scoring.lexicon import family_of
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.board import Claim, strongest
from cueboard.sources.context import Context
from cueboard.sources.registry import AGENTS, source_named

_MOST_PRECEDENTS = 3


@dataclass(frozen=True)
class Grounds:
    labels: Sequence[str]
    """In the words that a description uses for them."""
    lead: str
    """The source whose claims stand for the evidence that did most for the first label."""
    sure: bool
    claims: Sequence[Claim]
    precedents: Sequence[Precedent]
    transcript: str
    also_cited: Sequence[Claim] = ()
    """Earlier turns, and other sources' claims, that bear the label out and are not retold."""
    weak: bool = False

    @property
    def citations(self) -> tuple[str, ...]:
        claims = (*self.claims, *self.also_cited)
        return (*(claim.id for claim in claims), *(one.id for one in self.precedents))


def grounds_for(decision: Decision, context: Context) -> Grounds:
    """A model shown contrary evidence explains it away, so it sees what bore the label out.

    The words are always shown, as they say what the clip is about.
    """
    labels, board, vocabulary = decision.labels, context.board, context.vocabulary
    first = vocabulary.candidates_for(labels[0])[0]
    told = [wording(label, decision.votes, vocabulary) for label in labels]
    earlier = [claim for claim in board if claim.cites_earlier_turn and not claim.question]
    own = [claim for claim in board if not (claim.question or claim.cites_earlier_turn)]
    support, margin = _contributions(own, decision, first)
    lead = max(margin, key=margin.__getitem__)
    option = _likeliest_word(first, decision.votes, vocabulary)
    quoted = [claim for claim in own if claim.agent in AGENTS and claim.about == "words"]
    quoting = {claim.agent for claim in quoted}
    claims = [
        strongest(own, source, option)
        for source in margin
        if source not in quoting and (support[source] > 0 or source == lead)
    ]
    if lead in AGENTS or any(support[agent] > 0 for agent in quoting):
        claims += quoted
    retold = [one for one in claims if one.agent in AGENTS or lead not in AGENTS]
    alike = [
        precedent
        for precedent in context.retrieved.trusted
        if any(
            first in vocabulary.candidates_for(label) and family_of(label) == family_of(told[0])
            for label in precedent.labels
        )
    ]

    # As a runner-up, `neutral` only expresses doubt; a description may not assert it.
    told[1:] = [word for word in told[1:] if family_of(word) != NEUTRAL]
    sure = decision.confidence >= 0.5 and not decision.weak_evidence
    meant = {family_of(first), family_of(option)}
    behind = [one for one in earlier if one.label and family_of(one.label) in meant]
    behind += [one for one in claims if one not in retold]
    shown, transcript = alike[:_MOST_PRECEDENTS], context.signals.transcript
    return Grounds(told, lead, sure, retold, shown, transcript, behind, decision.weak_evidence)


def _contributions(
    claims: Sequence[Claim], decision: Decision, first: str
) -> tuple[dict[str, float], dict[str, float]]:
    """How far each source with claims lifted the label, and by how much more than its rivals.

    An agent also stands for the precedent that read its signal. Any other source is left out
    unless it favoured the label.
    """
    agents = {claim.about: claim.agent for claim in claims if claim.agent in AGENTS}
    support = {claim.agent: 0.0 for claim in claims}
    margin = dict(support)
    for vote in decision.votes:
        reads = source_named(vote.source).reads
        if source := vote.source if vote.source in support else reads and agents.get(reads):
            rivals = {one: vote.weight * lift for one, lift in lifts(vote, decision.prior).items()}
            lift = rivals.pop(first, 0.0)
            support[source] += lift
            margin[source] += lift - max(rivals.values(), default=0.0)
    return support, {one: lead for one, lead in margin.items() if one in AGENTS or lead > 0}


def wording(label: str, votes: Sequence[Vote], vocabulary: Vocabulary) -> str:
    """What the evidence calls a label: `upset` is told as angry, unless precedent carries it."""
    if any(normalise(label) in vote.words for vote in votes if vote.usual):
        return label
    return _likeliest_word(label, votes, vocabulary)


def _likeliest_word(label: str, votes: Sequence[Vote], vocabulary: Vocabulary) -> str:
    def support(word: str) -> float:
        return sum(
            vote.weight * share
            for vote in votes
            for other, share in vote.words.items()
            if family_of(word) in map(family_of, vocabulary.words_of(other))
        )

    return max(vocabulary.words_of(label), key=support)

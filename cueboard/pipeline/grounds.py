"""What a decision rests on: the sources that moved it, and those that pulled the other way.

It goes only by what is stored with an answer, so that the verifier can work it out again.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cueboard.core.labels import normalise
from cueboard.pipeline.pooling import lifts, pool
from cueboard.pipeline.prediction import Answer, Vote
from cueboard.scoring.lexicon import family_of
from cueboard.scoring.probabilities import likeliest
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.board import Claim
from cueboard.sources.registry import AGENTS, PRIOR
from cueboard.sources.source import Reading

# In log-odds. A source is not worth a clause if it did less, or little beside the strongest reason.
_LEAST_FORCE, _LEAST_SHARE = 0.1, 0.2
_LITTLE_SUPPORT = 0.3


@dataclass(frozen=True)
class Ground:
    source: str
    force: float
    reading: Reading
    cites: tuple[str, ...] = ()


@dataclass(frozen=True)
class Grounds:
    label: str
    """The candidate that won."""
    reasons: Sequence[Ground]
    against: Sequence[Ground]
    """Both strongest first."""


def grounds_for(answer: Answer, vocabulary: Vocabulary) -> Grounds:
    first = vocabulary.candidates_for(answer.labels[0])[0]
    votes = [vote for vote in answer.votes if vote.weight]
    reasons = [one for vote in votes if (one := _ground(vote, first, answer, vocabulary))]
    evenly = dict.fromkeys(answer.prior, 1 / len(answer.prior))
    if likeliest(answer.prior) == first != likeliest(pool(answer.votes, evenly)):
        force = math.log(answer.prior[first] / evenly[first])
        reasons.append(Ground(PRIOR, force, Reading(first, vocabulary)))
    reasons.sort(key=lambda one: -one.force)
    least = max(
        [_LEAST_FORCE, *(_LEAST_SHARE * one.force for one in reasons if one.source != PRIOR)]
    )
    reasons = [one for one in reasons if one.force >= least or one is reasons[0]]
    others = (vote for vote in votes if all(vote.source != one.source for one in reasons))
    own = (_ground(vote, likeliest(vote.odds), answer, vocabulary) for vote in others)
    against = (one for one in own if one and one.force >= least and one.reading.label != first)
    return Grounds(first, reasons, sorted(against, key=lambda one: -one.force))


def _ground(vote: Vote, label: str, answer: Answer, vocabulary: Vocabulary) -> Ground | None:
    """None unless the vote raised that label, and has something to show for it."""
    if label not in vote.odds or (force := vote.weight * lifts(vote, [label])[label]) <= 0:
        return None
    idle, evidence = readings_of_agents(answer, counted=False), answer.evidence
    behind = [evidence[key] for key in vote.claims if key in evidence and key not in idle]
    claims = [one for one in behind if isinstance(one, Claim)]
    agreeing = [one for one in claims if label in vocabulary.candidates_for(one.label or "")]
    if not (agreeing or vote.neighbours or label == likeliest(vote.odds)):
        return None
    alike = (
        one.id
        for one in behind
        if not isinstance(one, Claim) and label in vocabulary.candidates_of(one.labels)
    )
    overruled = label not in vocabulary.candidates_for(answer.labels[0])
    reading = Reading(
        label,
        vocabulary,
        agreeing,
        vote.nearest,
        vote.neighbours,
        chances=(vote.odds[label], (vote.usual or {}).get(label, 0.0)),
        doubted=overruled and vote.support < _LITTLE_SUPPORT,
        carried=vote.words if vote.neighbours else None,
    )
    return Ground(vote.source, force, reading, (*(one.id for one in agreeing), *alike))


def readings_of_agents(answer: Answer, *, counted: bool) -> set[str]:
    """The ids of their claims. The integrator sees only cues, so it makes no reading count."""
    votes = (one for one in answer.votes if one.source in AGENTS and bool(one.weight) == counted)
    return {key for vote in votes for key in vote.claims}


def wording(label: str, votes: Sequence[Vote], vocabulary: Vocabulary) -> str:
    """What the evidence calls a label: `upset` is told as angry, unless precedent carries it."""
    if any(normalise(label) in vote.words for vote in votes if vote.usual):
        return label

    def support(word: str) -> float:
        return sum(
            vote.weight * share
            for vote in votes
            for other, share in vote.words.items()
            if family_of(word) in map(family_of, vocabulary.words_of(other))
        )

    return max(vocabulary.words_of(label), key=support)

"""The description: the reason, what points the other way, and what else was observed.

The verifier passes a sentence that this file writes again from the stored answer. A change of
wording must therefore leave the sentences of stored runs a way to pass.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cueboard.core.messages import listed
from cueboard.core.quotations import quoted
from cueboard.pipeline.grounds import Ground, Grounds, grounds_for, readings_of_agents, wording
from cueboard.pipeline.prediction import Answer, Sentence
from cueboard.scoring.lexicon import as_adjective
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.board import Claim, FrameCitation, SpanCitation
from cueboard.sources.registry import AGENTS, PRIOR, source_named

_SURE = 0.5
_MOST_OF_A_SIGNAL = 2


class Description(NamedTuple):
    reasons: list[Sentence]
    observed: list[Sentence]
    """Of evidence that agrees, or has no reading. A strong model may reword these."""
    asides: list[Sentence]
    """Of evidence that was read as another emotion, and of a model's impressions."""

    @property
    def sentences(self) -> list[Sentence]:
        return [*self.reasons, *self.observed, *self.asides]


def describe(answer: Answer, transcript: str, vocabulary: Vocabulary) -> Description:
    grounds = grounds_for(answer, vocabulary)
    told = Description([_reason(answer, grounds, vocabulary)], [], [])
    if grounds.against:
        contrary = listed(list(map(_clause, grounds.against)))
        told.reasons.append(_citing(f"Against this, {contrary}.", grounds.against))
    cited = {key for sentence in told.reasons for key in sentence.cites}
    counted = readings_of_agents(answer, counted=True)
    observations = list(_observations(answer, transcript, grounds))
    if not (cited or observations):  # then even an unmarked face or voice is worth a sentence
        observations = [(_opening(claim.cue), [claim]) for claim in answer.board[:1]]
    for text, claims in observations:
        others = [one for one in claims if not _agrees(one, grounds.label, vocabulary)]
        sentence = f"{text}{_read_otherwise(others, counted)}."
        cites = tuple(one.id for one in claims)
        (told.asides if others else told.observed).append(Sentence(text=sentence, cites=cites))
        cited.update(cites)
    told.asides.extend(
        Sentence(text=f"The model's impression is that {one.impression}.", cites=(one.id,))
        for one in answer.board
        if one.impression and one.id in cited and _agrees(one, grounds.label, vocabulary)
    )
    return told


def _reason(answer: Answer, grounds: Grounds, vocabulary: Vocabulary) -> Sentence:
    speaks = any(claim.about != "picture" for claim in answer.board)
    sure = answer.confidence >= _SURE and not answer.weak_evidence
    word = as_adjective(wording(answer.labels[0], answer.votes, vocabulary))
    finer = not vocabulary.closed and word != grounds.label
    verdict = (
        f"The {'speaker' if speaks else 'person'} {'seems' if sure else 'may be'} {word}"
        f"{f' (a shade of {grounds.label})' * finer}{', on weak evidence' * answer.weak_evidence}"
    )
    if not grounds.reasons:
        return Sentence(text=f"{verdict}: no source reads it so, but no other label fits better.")
    reasons = listed([f"because {_clause(one)}" for one in grounds.reasons])
    return _citing(f"{verdict}, {reasons}.", grounds.reasons)


def _clause(ground: Ground) -> str:
    if ground.source == PRIOR:
        return "that is the default and no evidence is strong enough to change it"
    return source_named(ground.source).told(ground.reading)


def _citing(text: str, grounds: Sequence[Ground]) -> Sentence:
    return Sentence(text=text, cites=tuple(dict.fromkeys(k for one in grounds for k in one.cites)))


def _observations(
    answer: Answer, transcript: str, grounds: Grounds
) -> Iterator[tuple[str, list[Claim]]]:
    """What the agents found and gave no reason with."""
    own = [one for one in (*grounds.reasons, *grounds.against) if one.source in AGENTS]
    told = [claim for ground in own for claim in ground.reading.claims]
    claims = [one for one in answer.board if one.agent in AGENTS and not one.question]
    for about in ("picture", "sound"):
        signal = [one for one in claims if one.about == about]
        marked = [one for one in signal if one.measured and one not in told]
        for claim in marked[:_MOST_OF_A_SIGNAL]:
            yield _opening(f"{_when(claim, len(signal))}{claim.cue}"), [claim]
    quotes = [one for one in claims if one.about == "words" and not one.cites_earlier_turn]
    if quotes and not any(one in told for one in quotes):
        yield f"The transcript reads {quoted(transcript)}", quotes


def _opening(text: str) -> str:
    return text[:1].upper() + text[1:]


def _when(claim: Claim, among: int) -> str:
    cited = claim.citation
    if isinstance(cited, SpanCitation) and among > 1:
        return f"from {cited.start:.1f} to {cited.end:.1f} s, "
    return f"around {cited.time:.1f} s, " if isinstance(cited, FrameCitation) and cited.time else ""


def _agrees(claim: Claim, label: str, vocabulary: Vocabulary) -> bool:
    return claim.label is None or label in vocabulary.candidates_for(claim.label)


def _read_otherwise(claims: Sequence[Claim], counted: set[str]) -> str:
    if not claims:
        return ""
    labels = " or ".join(dict.fromkeys(as_adjective(one.label or "") for one in claims))
    worth = "counted for little" if any(one.id in counted for one in claims) else "did not count"
    return f" (the model took this for {labels}, which {worth})"

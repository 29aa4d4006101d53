"""Cited evidence put into words, and which of it bears on a claim.

Entailment models read neither pictures nor numbers, and do not take lowered brows for anger. So
a claim is held against the cue and the reading that an agent posted, and the signal checks hold
those against the recording.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cueboard.core.records import Modality
from cueboard.index.entry import Precedent
from cueboard.scoring.lexicon import (
    as_adjective,
    as_noun,
    emotion_meant,
    emotions_asserted,
    family_of,
)
from cueboard.sources.board import Claim, QuoteCitation
from cueboard.sources.registry import matched_by
from cueboard.sources.wording import WORDING
from cueboard.verify.atomic import atomic_claims

_FEATURES = [re.compile(rf"\b({one})\b") for one in ("mouth|lips", "eyes?", "(eye)?brows?")]
_MEASURABLE = re.compile(r"\b(?:pitch|intonation|pace|head|mouth|eyes|(?:eye)?brows)\b")
_FEELING = re.compile(
    r"(?:the \w+|they|he|she) (?:(?:seem|look|sound|feel|appear|suggest)s?|is|are|may be) "
    r"(\w+|no marked emotion)"
)


@dataclass(frozen=True)
class Premise:
    id: str
    about: Modality | None
    text: str
    is_cue: bool = False


def premises_of(evidence: Claim | Precedent) -> list[Premise]:
    if isinstance(evidence, Precedent):
        # Its description is of another recording, so only its labels say anything of this one.
        about = matched_by(evidence)
        return [
            Premise(evidence.id, about, text)
            for label in evidence.labels
            for word in dict.fromkeys([as_adjective(label), family_of(label)])
            for text in (
                f"{_likeness(about).format(word)} were labelled {word}.",
                _reading(about, as_noun(word), word),
            )
        ]
    premises = [Premise(evidence.id, evidence.about, _cue(evidence), is_cue=True)]
    if evidence.label:
        named = evidence.reading.removeprefix("suggests ")
        reading = _reading(evidence.about, named, as_adjective(evidence.label))
        premises.append(Premise(evidence.id, evidence.about, reading))
    return premises


def bearing_on(claim: str, premises: Sequence[Premise]) -> list[Premise]:
    words = claim.casefold()
    if (feeling := _FEELING.fullmatch(words)) and emotions_asserted(emotion_meant(feeling[1])):
        # The scorer would guess a feeling from a cue, but that is the agent's reading to make.
        premises = [one for one in premises if emotions_asserted(one.text)]
    elif _MEASURABLE.search(words) and not emotions_asserted(words):
        # Nor may it guess a cue from a feeling, as a flat tone from a neutral one.
        premises = [one for one in premises if one.is_cue]
    return [_focused(one, words) for one in _of_its_signal(words, premises)]


def _focused(premise: Premise, words: str) -> Premise:
    """Beside wide eyes, a small model takes furrowed brows for raised ones."""
    features = [one for one in _FEATURES if premise.about == "picture" and one.search(words)]
    clauses = atomic_claims(premise.text) if features else []
    told = [clause for clause in clauses if any(one.search(clause.casefold()) for one in features)]
    return replace(premise, text=f"{'. '.join(told)}.") if told else premise


def _of_its_signal(words: str, premises: Sequence[Premise]) -> list[Premise]:
    """So that an angry voice cannot vouch for an angry face."""
    if named := {about for about, own in WORDING.items() if own.mentions.search(words)}:
        return [one for one in premises if one.about in named]
    if re.search(r"\blooks?\b(?! like| as)", words):
        return [one for one in premises if one.about in ("picture", None)]
    # Written words can sound angry too, but only where nothing was heard.
    if re.search(r"\bsounds?\b", words) and any(one.about == "sound" for one in premises):
        return [one for one in premises if one.about in ("sound", None)]
    return list(premises)


def _cue(claim: Claim) -> str:
    cue = f"{claim.cue[:1].upper()}{claim.cue[1:].rstrip('.')}."
    if isinstance(claim.citation, QuoteCitation):
        who = "Earlier, someone said" if claim.cites_earlier_turn else "The speaker says"
        return f'{who} the words "{claim.citation.quote}". {cue}'
    return f"The speaker's face is in view. {cue}" if claim.about == "picture" else cue


def _reading(about: Modality | None, noun: str, adjective: str) -> str:
    if about is None:
        return f"The speaker seems {adjective}."
    own = WORDING[about]
    return f"{own.suggests} {noun}. The speaker {own.seems} {adjective}."


def _likeness(about: Modality | None) -> str:
    if about is None:
        return "The recording is like those of other {0} speakers. Similar precedents"
    return f"{WORDING[about].is_like}. Precedents that {WORDING[about].alike}"

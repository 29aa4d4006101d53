"""The critic under `full`: passes the description, or has it revised once."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cueboard.core.labels import normalise
from cueboard.core.quotations import QUOTATION, bare, is_from
from cueboard.core.roles import CRITIC
from cueboard.core.sentences import split_sentences
from cueboard.pipeline.description import describe
from cueboard.pipeline.grounds import Grounds
from cueboard.pipeline.prediction import Review
from cueboard.scoring.lexicon import emotions_asserted, family_of
from cueboard.sources.board import Claim
from cueboard.sources.integrator import notes
from cueboard.sources.wording import WORDING

if TYPE_CHECKING:
    from cueboard.backbone.asker import Asker

_ENDING = re.compile(r"(?<=\w{4})(?:es?|ed|ing)\b|(?<=\w{3})s\b")
# What a small model likes to add, though it saw no picture when it wrote the description.
_UNSEEN = re.compile(
    r"\b(body language|posture|gestures?|hands?|arms|tears|smil(e|es|ing)|frown(s|ing)?"
    r"|wearing|dressed|hair|sitting|standing|holding|background)\b"
)
_SURE_ENOUGH = 0.8  # a weak model's verdicts hover around a half


async def review(draft: str | None, grounds: Grounds, asker: "Asker") -> tuple[str, Review]:
    if draft is None:
        objection: str | None = "The answer was not made of whole sentences."
    else:
        objection = find_fault(draft, grounds) or await _second_opinion(draft, grounds, asker)
        if objection is None:
            return draft, Review(verdict="passed")
    revision = await describe(grounds, asker, objection)
    for text in filter(None, (revision, draft)):
        # There is no second revision, so whatever is still at fault is left out.
        if sound := _sound_part(text, grounds):
            changed = sound != draft
            return sound, Review(
                verdict="revised" if changed else "unresolved",
                objection=objection,
                first_draft=draft if changed else None,
            )
    if (faulty := revision or draft) is None:
        raise asker.no_answer()
    return faulty, Review(verdict="unresolved", objection=objection, first_draft=draft)


def find_fault(text: str, grounds: Grounds) -> str | None:
    """What code can see to be wrong with a description, as an instruction to its writer."""
    said = bare(grounds.transcript)
    if invented := invented_quotations(text, grounds.transcript, grounds.claims, grounds.labels):
        return f"Nobody said {invented[0]}. Quote only the given words."
    own_words = QUOTATION.sub("", text).casefold()
    named = emotions_asserted(own_words)
    families = set(map(family_of, grounds.labels))
    if stray := [
        word for word in named if family_of(word) not in families and not _has(said, word)
    ]:
        return f"Do not call it {stray[0]}."
    claimed = {claim.about for claim in grounds.claims}
    for tell in (own.asserts for about, own in WORDING.items() if about not in claimed):
        if tell and (word := _invented(tell, own_words, said)):
            return f"The notes say nothing of the {word}."
    if word := _invented(_UNSEEN, own_words, " ".join([said, *(c.cue for c in grounds.claims)])):
        return f"The notes say nothing of the {word}."
    first = grounds.labels[0]
    if normalise(first) not in own_words and family_of(first) not in map(family_of, named):
        return f"Say that the speaker seems {first}."
    return None


def invented_quotations(
    text: str, transcript: str, claims: Sequence[Claim], labels: Sequence[str]
) -> list[str]:
    """A description may also put a label, or a cue of the face or voice, in quotation marks."""
    cues = [bare(note) for note in (*labels, *(c.cue for c in claims if c.about != "words"))]
    return [
        quotation
        for quotation in QUOTATION.findall(text)
        if not is_from(quotation, transcript) and not any(bare(quotation) in note for note in cues)
    ]


async def _second_opinion(draft: str, grounds: Grounds, asker: "Asker") -> str | None:
    # For bias: two sets of notes, each with its own description and with the other's.
    pair = asker.prompts.references[:2]
    references = [
        asker.prompts.render(
            "full/critic",
            face=[one.face],
            voice=[one.voice],
            words=one.words,
            draft=f"Here {told.face}, and {told.voice}.",
        )
        for one in pair
        for told in pair
    ]
    shown = notes(grounds.claims, (), grounds.transcript)
    asked = asker.prompts.render("full/critic", **shown, draft=draft)
    probabilities = await asker.probabilities(CRITIC, asked, ("yes", "no"), references)
    return (
        "Keep to what the notes say."
        if probabilities and probabilities["no"] > _SURE_ENOUGH
        else None
    )


def _sound_part(text: str, grounds: Grounds) -> str:
    """The text's longest beginning, to the end of a sentence or clause, that has no fault."""
    ends = {text.index(one) + len(one) for one in split_sentences(text)}
    ends |= {match.start() for match in re.finditer(r", (?:which|but|as|while|\w+ing) ", text)}
    for end in sorted(ends, reverse=True):
        part = text[:end] if text[end : end + 1] != "," else f"{text[:end]}."
        if part.count('"') % 2 == 0 and not find_fault(part, grounds):
            return part
    return ""


def _invented(tell: re.Pattern[str], text: str, known: str) -> str | None:
    return next((match[0] for match in tell.finditer(text) if not _has(known, match[0])), None)


def _has(text: str, phrase: str) -> bool:
    """By whole words less their endings: "smiling" has "smile", and "chair" has no "hair"."""
    return _ENDING.sub("", f" {bare(phrase)} ") in _ENDING.sub("", f" {bare(text)} ")

"""The critic under `full`: passes the description, or has it revised once."""

import re
from collections.abc import Sequence

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prompt
from cueboard.core.labels import normalise
from cueboard.core.quotations import QUOTATION, bare, is_from
from cueboard.core.sentences import split_sentences
from cueboard.pipeline.grounds import Grounds
from cueboard.pipeline.integrator import Integrator, cues
from cueboard.pipeline.prediction import Review
from cueboard.scoring.lexicon import emotions_asserted, family_of
from cueboard.sources.board import AgentName, Claim, by_agent

_ENDING = re.compile(r"(?<=\w{4})(?:es?|ed|ing)\b|(?<=\w{3})s\b")
_TELLS: dict[AgentName, re.Pattern[str]] = {
    "visual": re.compile(r"\b(fac(e|ial)|eyes?|(eye)?brows?|mouth|lips|smil(e|ing)|frown(ing)?)\b"),
    "acoustic": re.compile(r"\b(voice|pitch(ed)?|volume|loud(ly)?)\b"),
}
# What a small model likes to add, though it saw no picture when it wrote the description.
_UNSEEN = re.compile(
    r"\b(body language|posture|gestures?|hands?|arms|tears|smil(e|es|ing)|frown(s|ing)?"
    r"|wearing|dressed|hair|sitting|standing|holding|background)\b"
)
_SURE_ENOUGH = 0.8  # a weak model's verdicts hover around a half


async def review(
    draft: str | None, grounds: Grounds, integrator: Integrator, asker: Asker
) -> tuple[str, Review]:
    if draft is None:
        objection: str | None = "The answer was not made of whole sentences."
    else:
        objection = find_fault(draft, grounds) or await _second_opinion(draft, grounds, asker)
        if objection is None:
            return draft, Review(verdict="passed")
    revision = await integrator.describe(grounds, objection)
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
    for agent, tell in _TELLS.items():
        if not by_agent(grounds.claims, agent) and (word := _invented(tell, own_words, said)):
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
    notes = [bare(note) for note in (*labels, *(c.cue for c in claims if c.agent != "lexical"))]
    return [
        quotation
        for quotation in QUOTATION.findall(text)
        if not is_from(quotation, transcript) and not any(bare(quotation) in note for note in notes)
    ]


async def _second_opinion(draft: str, grounds: Grounds, asker: Asker) -> str | None:
    def prompt(face: Sequence[str], voice: Sequence[str], words: str, text: str) -> Prompt:
        return asker.prompts.render("full/critic", face=face, voice=voice, words=words, draft=text)

    # For bias: two sets of notes, each with its own description and with the other's.
    pair = asker.prompts.references[:2]
    references = [
        prompt([notes.face], [notes.voice], notes.words, f"Here {told.face}, and {told.voice}.")
        for notes in pair
        for told in pair
    ]
    claims = grounds.claims
    asked = prompt(cues(claims, "visual"), cues(claims, "acoustic"), grounds.transcript, draft)
    odds = await asker.odds("critic", asked, ("yes", "no"), references)
    return "Keep to what the notes say." if odds and odds["no"] > _SURE_ENOUGH else None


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

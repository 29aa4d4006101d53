"""Holding a drafted sentence against the passages, and choosing the words that may be shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cueboard.dialogue.reply.passages import Passage
from cueboard.quotations import bare, is_from
from cueboard.scoring.lexicon import denies
from cueboard.verify.entailment import THRESHOLD, Scorer

_SAME_MEANING = 0.9
_TELLING_COPY = 12  # characters
_NUMBER = re.compile(r"0*(\d+(?:[.:,]\d+)*)")
_YES_OR_NO = re.compile(r"(?:yes|no)\b[,.!:]?\s*(?<=[,.!:] )|(?:yes|no)[.!]?$", re.I)
_ATTRIBUTION = re.compile(r"^according to [^,]*, |,? (?:as (?:per|stated)|according to) .*", re.I)
_COMMENT = re.compile(r", (?:so|as|because|since) .*")


@dataclass(frozen=True)
class Supported:
    shown: str
    passage: Passage


def claim_in(draft: str) -> str:
    """Without a leading yes or no, which no passage could vouch for, and without comment."""
    claim = draft[found.end() :] if (found := _YES_OR_NO.match(draft)) else draft
    claim = _COMMENT.sub("", _ATTRIBUTION.sub("", claim)).strip()
    return claim[:1].upper() + claim[1:] + "." * claim[-1:].isalnum()


async def supported(claim: str, passages: Sequence[Passage], scorer: Scorer) -> Supported | None:
    """None unless a passage entails it. If it says less than that passage, the passage is shown
    instead, since what it leaves out may be a condition: "you must leave" for "those below the
    bridge must leave"."""
    numbers = _NUMBER.findall(claim)
    possible = [one for one in passages if claim and {*numbers} <= {*_NUMBER.findall(one.text)}]
    for passage in passages:
        if len(bare(passage.text)) >= _TELLING_COPY and is_from(passage.text, claim):
            return Supported(passage.text, passage)
    premises = [(one, text) for one in possible for text in {one.text: 0, _headed(one): 0}]
    scores = await scorer.score([(text, claim) for _, text in premises])
    for (passage, _), score in zip(premises, scores, strict=True):
        if score.entailed >= THRESHOLD:
            (back,) = await scorer.score([(claim, passage.text)])
            alike = numbers == _NUMBER.findall(passage.text) and denies(claim) == denies(
                passage.text
            )
            same = alike and min(score.entailed, back.entailed) >= _SAME_MEANING
            return Supported(claim if same else passage.text, passage)
    return None


def _headed(passage: Passage) -> str:
    return f"{passage.heading}: {passage.text}" if passage.heading else passage.text

"""Holding a drafted sentence against the passages."""

import re
from collections.abc import Sequence

from cueboard.backbone.entailment import THRESHOLD, Scorer
from cueboard.core.quotations import bare, is_from
from cueboard.dialogue.reply.passages import Passage
from cueboard.dialogue.reply.question import content_words

_SHORTEST_COPY = 12  # characters
_NUMBER = re.compile(r"0*(\d+(?:[.:,]\d+)*)")
_YES_OR_NO = re.compile(r"(?:yes|no)(?:[,.!:]\s*|$)", re.I)
_ATTRIBUTION = re.compile(r"^according to [^,]*, |,? (?:as (?:per|stated)|according to) .*", re.I)
_COMMENT = re.compile(r", (?:so|as|because|since) .*")


def claim_in(draft: str) -> str:
    """Without a leading yes or no, which no passage could vouch for, and without comment."""
    claim = draft[found.end() :] if (found := _YES_OR_NO.match(draft)) else draft
    claim = _COMMENT.sub("", _ATTRIBUTION.sub("", claim)).strip()
    return claim[:1].upper() + claim[1:] + "." * claim[-1:].isalnum()


async def source_of(claim: str, passages: Sequence[Passage], scorer: Scorer) -> Passage | None:
    """The first passage that it copies, or that has its numbers and entails it."""
    for passage in passages:
        if len(bare(passage.text)) >= _SHORTEST_COPY and is_from(passage.text, claim):
            return passage
    if not claim:
        return None
    numbers, words = {*_NUMBER.findall(claim)}, content_words(claim)
    premises = [
        (passage, text)
        for passage in passages
        for text in (
            passage.text,
            *(f"{one}: {passage.text}" for one in passage.headings[-1:] if one),
        )
        # Without a word in common, the heading alone would be what entails it.
        if numbers <= {*_NUMBER.findall(text)}
        and (text == passage.text or words & content_words(passage.text))
    ]
    scores = await scorer.score([(text, claim) for _, text in premises])
    entailing = (
        one for (one, _), s in zip(premises, scores, strict=True) if s.entailed >= THRESHOLD
    )
    return next(entailing, None)

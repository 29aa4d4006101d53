"""Finding the passages that bear on a message and on the conversation before it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from cueboard.core.quotations import bare
from cueboard.core.records import Floats
from cueboard.dialogue.reply.passages import Passage
from cueboard.index.metric import unit

_STEM = 4  # letters
_SHORTLIST = 400  # by keywords; only these are encoded, so a large folder opens quickly
_FURTHER_ROWS = 2
_KEYWORDS, _CONTEXT = 0.4, 0.25


class SentenceEncoder(Protocol):
    def encode(self, texts: list[str], /) -> Floats: ...


def stems(text: str) -> list[str]:
    return [word if word.isdecimal() else word[:_STEM] for word in bare(text).split()]


class Library:
    def __init__(self, passages: Sequence[Passage], encoder: SentenceEncoder) -> None:
        distinct = {(one.headings, one.whole, one.text): one for one in reversed(passages)}
        self._passages = list(distinct.values())[::-1]
        self._keywords = TfidfVectorizer(analyzer=stems, sublinear_tf=True)
        self._counts = self._keywords.fit_transform(f"{p.text} {p.heading}" for p in self._passages)
        self._encoder, self._vectors = encoder, dict[int, Floats]()

    def find(self, message: str, context: str, count: int) -> list[Passage]:
        """Best first, by meaning and by keywords. The `context` counts for less.

        A row brings the next best of its table, as the question may be which of them to choose.
        """
        asked = [message, context] if context else [message]
        weights = np.array([1.0, _CONTEXT][: len(asked)])
        by_keywords = (self._counts @ self._keywords.transform(asked).T).toarray() @ weights
        listed = np.argsort(-by_keywords, kind="stable")[:_SHORTLIST].tolist()
        if new := [number for number in listed if number not in self._vectors]:
            encoded = self._encoder.encode([_searched(self._passages[number]) for number in new])
            self._vectors |= zip(new, unit(encoded), strict=True)
        vectors = np.array([self._vectors[number] for number in listed])
        scores = vectors @ unit(self._encoder.encode(asked)).T @ weights
        scores += _KEYWORDS * by_keywords[listed]
        ranked = [self._passages[listed[n]] for n in np.argsort(-scores, kind="stable")]
        tables = {(one.file, one.table) for one in ranked[:count] if one.table is not None}
        rows = [one for one in ranked[count:] if (one.file, one.table) in tables]
        return ranked[:count] + rows[:_FURTHER_ROWS]


def _searched(passage: Passage) -> str:
    """A row seldom says what its table is about."""
    return passage.text if passage.table is None else f"{passage.headings[-1]}: {passage.text}"

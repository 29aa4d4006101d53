"""Telling whether an index's transcripts are all English, for which there is a better encoder."""

import re
from collections.abc import Sequence

_WORD = re.compile(r"[^\W\d_]+")
# Common in English, and not words of the languages near it.
_TELLS = frozenset(
    "about and are been but can for from have how it just my not of she that the their there they "  # noqa: SIM905
    "this what when who why with would you your".split()
)
_LEAST_SHARE = 0.1  # of all words; English speech has about twice that
_LONG_ENOUGH = 8  # words, among which English nearly always has a tell
_MOST_FOREIGN = 0.15


def all_english(texts: Sequence[str | None]) -> bool:
    """None stands for a text that is still to be transcribed, and may be in any language."""
    split = [_WORD.findall(text.casefold()) for text in texts if text]
    if not split or len(texts) - len(split) > _MOST_FOREIGN * len(texts):
        return False
    words = [word for text in split for word in text]
    judged = [text for text in split if len(text) >= _LONG_ENOUGH or not "".join(text).isascii()]
    foreign = sum(_TELLS.isdisjoint(text) for text in judged)
    tells = sum(word in _TELLS for word in words)
    return tells >= _LEAST_SHARE * len(words) and foreign <= _MOST_FOREIGN * len(split)

"""Finding a text's quotations, and telling whether they were said."""

import re

from cueboard.core.sentences import UNSPACED

QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」')
_WORD = re.compile(r"\w+")


def bare(text: str) -> str:
    """Without case or punctuation, and with each character of an unspaced script as a word."""
    spaced = re.sub(f"([{UNSPACED}])", r" \1 ", text.casefold())
    return " ".join(_WORD.findall(spaced))


def is_from(quotation: str, text: str) -> bool:
    """Prose may change a quotation's case and stops to fit its sentence, but no word."""
    words = bare(quotation)
    return not words or f" {words} " in f" {bare(text)} "

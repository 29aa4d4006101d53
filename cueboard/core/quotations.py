"""Finding a text's quotations, and telling whether they were said."""

import re
from collections.abc import Iterable, Iterator

from cueboard.core.sentences import UNSPACED

QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」')
_MOST_CHARACTERS = 200
_WORD = re.compile(r"\w+")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


def shortened(text: str) -> str:
    """On one line. A long one is cut after a whole word, if it has spaces."""
    if len(text := " ".join(text.split())) <= _MOST_CHARACTERS:
        return text
    start = text[: _MOST_CHARACTERS - 2]
    return f"{start.rpartition(' ')[0] or start} …"


def quoted(words: str) -> str:
    """Within a sentence, in marks that its own cannot close."""
    words = re.sub(r"(?<!\.)\.$", "", shortened(words))
    return "“{}”".format(re.sub("[“”]", '"', words))


def bare(text: str) -> str:
    """Without case or punctuation, and with each character of an unspaced script as a word."""
    spaced = re.sub(f"([{UNSPACED}])", r" \1 ", text.casefold())
    return " ".join(_WORD.findall(spaced))


def is_from(quotation: str, text: str) -> bool:
    """Prose may change a quotation's case and stops to fit its sentence, but no word."""
    words = bare(quotation)
    return not words or f" {words} " in f" {bare(text)} "


def occurrences(quotation: str, text: str) -> list[tuple[int, int]]:
    """To the letter and the stop. Only the spacing and the style of quotation marks may differ.

    Where it occurs as whole words, it is not also found inside longer ones.
    """
    if not (words := quotation.translate(_STRAIGHT).split()):
        return []
    pattern, text = r"\s+".join(map(re.escape, words)), text.translate(_STRAIGHT)
    letter = rf"[^\W{UNSPACED}]"
    whole = list(re.finditer(rf"(?<!{letter}(?={letter})){pattern}(?!(?<={letter}){letter})", text))
    return [match.span() for match in whole or re.finditer(pattern, text)]


def places(quotations: Iterable[str], text: str) -> Iterator[tuple[int, int] | None]:
    """Words that are said twice are taken to be quoted in order."""
    reached = 0
    for quotation in quotations:
        found = occurrences(quotation, text)
        place = next((one for one in found if one[0] >= reached), found[0] if found else None)
        reached = place[1] if place else reached
        yield place

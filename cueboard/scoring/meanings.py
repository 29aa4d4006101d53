"""What a label means, as words of the lexicon, where rules can tell."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cueboard.core.labels import normalise
from cueboard.scoring.lexicon import ADJECTIVES, EMOTION_WORDS, FAMILIES, as_adjective, family_of

OTHERS = "other"
MOST_IN_A_SCHEME = 12  # more labels than that are taken for an open vocabulary
POLARITIES = {"positive": 1, "negative": -1}

_NEGATED = re.compile(r"(?:not|non|no|不|非)\W*(.+)")
_PARTS = re.compile(r"[\d_/+&.:()\-]|\b(?:and|or)\b")
_SHORTEST = 3  # EmoDB's A is fear and its F is joy, so initials tell nothing
_LONGEST_FOR_A_SHADE = 4


@dataclass(frozen=True)
class Meaning:
    words: tuple[str, ...]
    negated: bool = False
    """Then it is everything but those words' families."""
    polar: bool = False

    @property
    def is_broad(self) -> bool:
        return self.negated or self.polar

    @property
    def synonym(self) -> str | None:
        return self.words[0] if len(self.words) == 1 and not self.is_broad else None

    def spelled_out(self) -> tuple[str, ...]:
        if not self.negated:
            return self.words
        excluded = set(map(family_of, self.words))
        return (*(head for head in FAMILIES if head not in excluded), OTHERS)


def meaning_of(label: str) -> Meaning | None:
    """Of a name, an abbreviation, a denial of one, or several joined, as in `03_happy/excited`."""
    label = normalise(label)
    if name := _names().get(label) or _abbreviated(label):
        return named(name)
    parts = [part for one in _PARTS.split(label) if (part := one.strip())]
    if (denial := _NEGATED.fullmatch(" ".join(parts))) and (denied := meaning_of(denial[1])):
        return Meaning(denied.words, not denied.negated) if denied.words else None
    if not parts or parts == [label]:
        return None
    each = [one for part in parts if (one := meaning_of(part))]
    return joined(each) if len(each) == len(parts) else None


def joined(each: Sequence[Meaning]) -> Meaning:
    if len(each) == 1:
        return each[0]
    return Meaning(tuple(dict.fromkeys(word for one in each for word in one.spelled_out())))


def is_word(label: str) -> bool:
    """And not a number or a code such as C3."""
    return bool(re.search(r"[a-z]{2}|[^\W\d_a-z]", normalise(label)))


def named(name: str) -> Meaning:
    """Of a word of the lexicon, a polarity or OTHERS."""
    if name == OTHERS:
        return Meaning((), negated=True)
    if name in POLARITIES:
        heads = (head for head, family in FAMILIES.items() if family.valence == POLARITIES[name])
        return Meaning(tuple(heads), polar=True)
    return Meaning((name,))


@cache
def _names() -> dict[str, str]:
    tables = tomllib.loads(Path(__file__).with_name("label_names.toml").read_text("utf-8"))
    return {word: word for word in EMOTION_WORDS} | {
        normalise(word): name
        for name, languages in tables.items()
        for words in languages.values()
        for word in words.split(",")
    }


def _abbreviated(short: str) -> str | None:
    """The basic names come first, so `dis` is disgusted and not disappointed."""
    if len(short) < _SHORTEST:
        return None
    shades = sorted(EMOTION_WORDS, key=lambda word: (word not in ADJECTIVES, len(word), word))
    for words in ([*FAMILIES, *POLARITIES, OTHERS], shades * (len(short) <= _LONGEST_FOR_A_SHADE)):
        if found := [word for word in words if _shortens(short, word)]:
            return as_adjective(found[0]) if len(set(map(family_of, found))) == 1 else None
    return None


def _shortens(short: str, word: str) -> bool:
    """By its start, or by that of its consonants: `neu` and `ntr` for neutral."""
    consonants = word[0] + re.sub(r"[aeiou]|(.)(?=\1)", "", word[1:])
    return word.startswith(short) or (word in FAMILIES and consonants.startswith(short))

"""How a description speaks of each signal, whichever source read it."""

import re
from dataclasses import dataclass

from cueboard.core.records import Modality


@dataclass(frozen=True)
class Wording:
    noun: str
    suggests: str
    seems: str
    alike: str
    """Of precedents, as in "precedents that look alike"."""
    resembles: str
    mentions: re.Pattern[str]
    """Finds that a sentence may be about it."""
    asserts: re.Pattern[str] | None = None
    """Finds what no description may say unless a claim is about it."""


WORDING: dict[Modality, Wording] = {
    "picture": Wording(
        noun="the face",
        suggests="The face suggests",
        seems="looks",
        alike="look alike",
        resembles="The face is like the faces of other {0} people",
        mentions=re.compile(
            r"\b(fac(es?|ial)|expression(?! of| that)|eyes?|(eye)?brows?|mouth|lips|nose|cheeks|jaw"
            r"|gaze|smil\w+|frown\w*|body|posture|gestures?|visual(ly)?|visibly)\b"
        ),
        asserts=re.compile(
            r"\b(fac(e|ial)|eyes?|(eye)?brows?|mouth|lips|smil(e|ing)|frown(ing)?)\b"
        ),
    ),
    "sound": Wording(
        noun="the voice",
        suggests="The voice suggests",
        seems="sounds",
        alike="sound alike",
        resembles="The voice is like the voices of other {0} speakers",
        mentions=re.compile(
            r"\b(voices?|vocal(ly)?|acoustic|pitch(ed)?|volume|loud(ly)?|pace"
            r"|tone|intonation|prosody)\b"
        ),
        asserts=re.compile(r"\b(voice|pitch(ed)?|volume|loud(ly)?)\b"),
    ),
    "words": Wording(
        noun="the words",
        suggests="The words suggest",
        seems="seems",
        alike="are worded alike",
        resembles="The words are like those of other {0} speakers",
        mentions=re.compile(
            r"\b(word(s|ed|ing)?|phrase|statement|sentence|remark|transcript|lexical"
            r"|says?|said|saying|(?<!body )language|tone(?! of))\b"
        ),
    ),
}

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
    is_like: str
    resembles: str
    leans: str
    """These two give a description's reason; `leans` where another label is commoner."""
    mentions: re.Pattern[str]
    """Finds that a sentence may be about it."""


WORDING: dict[Modality, Wording] = {
    "picture": Wording(
        noun="the face",
        suggests="The face suggests",
        seems="looks",
        alike="look alike",
        is_like="The face is like the faces of other {0} people",
        resembles="the face resembles {} faces",
        leans="the face leans towards {}",
        mentions=re.compile(
            r"\b(fac(es?|ial)|expression(?! of| that)|eyes?|(eye)?brows?|mouth|lips|nose|cheeks|jaw"
            r"|head|gaze|smil\w+|frown\w*|body|posture|gestures?|visual(ly)?|visibly)\b"
        ),
    ),
    "sound": Wording(
        noun="the voice",
        suggests="The voice suggests",
        seems="sounds",
        alike="sound alike",
        is_like="The voice is like the voices of other {0} speakers",
        resembles="the voice resembles {} voices",
        leans="the voice leans towards {}",
        mentions=re.compile(
            r"\b(voices?|vocal(ly)?|acoustic|pitch(ed)?|volume|loud(ly)?|pace"
            r"|tone|intonation|prosody)\b"
        ),
    ),
    "words": Wording(
        noun="the words",
        suggests="The words suggest",
        seems="seems",
        alike="are worded alike",
        is_like="The words are like those of other {0} speakers",
        resembles="the words resemble {} texts",
        leans="the words lean towards {}",
        mentions=re.compile(
            r"\b(word(s|ed|ing)?|phrase|statement|sentence|remark|transcript|lexical"
            r"|says?|said|saying|(?<!body )language|tone(?! of))\b"
        ),
    ),
}

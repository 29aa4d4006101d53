"""A claim put plainly, and what it denies."""

import re

from cueboard.scoring.lexicon import EMOTION_WORDS, denies, emotions_asserted, family_of

_EMOTION = rf"(?= (?:{'|'.join(sorted(EMOTION_WORDS))})\b)"
_PLAINER = (
    # What may be so follows from anything, or to a small model from nothing.
    (r"(?<=\w), going by \w+ (?:face|voice|words)| also\b", ""),
    (r"(?<=[Tt]hey) (?:may|might|could) be\b", " are"),
    (r"(?<=\w) (?:may|might|could) be\b", " is"),
    (r"(?<=\w) (?:may|might|could) (?=suggest|imply|indicate)", " "),
    # A small model reads past these denials.
    (r"\b(?:far from|anything but|no longer|by no means|not at all)\b", "not"),
    (rf"\b(?:hardly|barely|scarcely){_EMOTION}", "not"),
    (r"\b(?:free|devoid) of\b", "without"),
    (r"(?<=\w )(is|are|seems?) (?:unlikely|absent|ruled out)$", r"\1 not present"),
)
_BLANK = re.compile(r"\bno (?:marked|particular|strong|clear) emotions?\b")
_DENIED_AFTERWARDS = re.compile(r"\bnot (?:present|evident|apparent|shown|expressed)\b")


def plain(claim: str) -> str:
    for loose, firm in _PLAINER:
        claim = re.sub(loose, firm, claim)
    return f"{claim[:1].upper()}{claim[1:].rstrip('.')}."


def is_denial(claim: str) -> bool:
    """To read no marked emotion is to read `neutral`, not to deny anything."""
    return denies(_BLANK.sub("", claim))


def families_denied(claim: str) -> set[str]:
    named = EMOTION_WORDS.intersection(re.findall(r"\w+", claim.casefold()))
    asserted = () if _DENIED_AFTERWARDS.search(claim) else emotions_asserted(claim)
    return set(map(family_of, named)) - set(map(family_of, asserted))

"""Splitting a description into atomic claims, each a short sentence that stands alone.

It goes by rules, as the small models cannot do it, and a split must be the same every time.
Where no rule applies the words stay together, so no part of a description goes untested.
"""

import re
from collections.abc import Iterator, Sequence

from cueboard.core.quotations import QUOTATION
from cueboard.core.sentences import split_sentences
from cueboard.verify.pointers import INLINE_IDS

_UNCUT = re.compile(f"{QUOTATION.pattern}|{INLINE_IDS.pattern}")
_FIRST_MASK = 0xF0000  # private use; one stands for each of those while the text is cut
_MASK = r"[\U000F0000-\U000FFFFD]"
_OF_VOICE = r"(?:tone|pitch|pace|volume|rhythm)"
_PART = rf"(?:mouth|lips|eyes|(?:eye)?brows?|face|expression|nose|jaw|voice|words|{_OF_VOICE})"
_SUBJECT = rf"(?:the|their|his|her|its|they|he|she|it|there|{_PART})\b"
_INFERRING = {
    "suggesting": "suggests",
    "indicating": "indicates",
    "implying": "implies",
    "showing": "shows",
    "conveying": "conveys",
    "expressing": "expresses",
    "reflecting": "reflects",
}
_BECAUSE = (
    r"(?:because of|due to|going by|judging (?:by|from)|based on"
    r"|as (?:indicated|shown|evidenced|suggested|seen) (?:by|in|from)"
    rf"|because|since|as(?= {_SUBJECT})|while|whereas|(?:al)?though|(?<!anything )(?<!nothing )but)"
)
_LIKE = r"(?:reminiscent of|similar to|typical of|characteristic of)"
_COPULA = (
    r"(?:(?:is|are|was|were|(?:may|might|could) (?:also )?be|sounds?|looks?|feels?"
    r"|(?:seems?|appears?)(?: to be)?)(?: also)?)"
)
_VERB = re.compile(
    rf"\b(?:{_COPULA}|ha(?:s|ve|d)|do(?:es)?|did|can|could|may|might|would|will|said"
    r"|(?:say|suggest|indicate|show|convey|hint|reflect|reveal|match|express)(?:e?s)?|impl(?:y|ies))"
    r"(?:n['’]t)?\b|(?<=\bit)['’]s\b|['’]re\b"
)
_CUT = re.compile(
    rf"[;:]\s+|\s[-–—]\s|,?\s+(?={_BECAUSE}\b)"
    rf"|,\s+(?=(?:and |so )?(?:{_SUBJECT}|with |which |{_LIKE}|{'|'.join(_INFERRING)})|and an? )"
    rf"|\s+(?=(?:and (?:{_SUBJECT}|says?\b|saying)|with (?:an? |wide )|that (?:resemble|mimic)))",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    rf"^(?:(?:{_BECAUSE}|and|so|with|however|also|overall|additionally|moreover|furthermore)\b,?\s*)+",
    re.IGNORECASE,
)
_SETTING = re.compile(r"(?:in|on|at|during|from|throughout) (?:the|this|frame)\b", re.IGNORECASE)
_HEDGE = re.compile(r",? on weak evidence")
_SIGNAL_ALONE = re.compile(r"(?:the|their|his|her) (?:face|voice|words)")
_MOST_WORDS_LISTED = 4


def atomic_claims(description: str) -> list[str]:
    uncut: list[str] = []

    def mask(match: re.Match[str]) -> str:
        uncut.append(match[0])
        # A comma or a sentence's end inside the closing mark belongs to the prose around it.
        follows = match.string[match.end() : match.end() + 2]
        closes = re.search(r"[.!?]\W$", match[0]) and re.match(" [A-Z]", follows)
        stop = "." if closes else "," if match[0][-2] == "," else ""
        return chr(_FIRST_MASK + len(uncut) - 1) + stop

    masked = _HEDGE.sub("", _UNCUT.sub(mask, " ".join(re.sub(_MASK, " ", description).split())))
    claims = (
        re.sub(_MASK, lambda match: uncut[ord(match[0]) - _FIRST_MASK], claim)
        for sentence in split_sentences(masked)
        for clause in _whole_clauses(_pieces(sentence))
        for claim in _listed(clause)
    )
    return list(dict.fromkeys(claim[0].upper() + claim[1:] for claim in claims))


def _pieces(sentence: str) -> list[str]:
    kept: list[str] = []
    for piece in (_LEAD_IN.sub("", one.strip(" ,.!")) for one in _CUT.split(sentence)):
        if kept and _SIGNAL_ALONE.fullmatch(piece):
            kept[-1] += f", going by {piece}"
        elif len(kept) == 1 and _SETTING.match(kept[0]) and not _VERB.search(kept[0]):
            kept[0] += f", {piece}"
        elif re.search(rf"\w|{_MASK}", piece):
            kept.append(piece)
    return kept


def _whole_clauses(pieces: Sequence[str]) -> Iterator[str]:
    """Each piece with the subject and verb that it borrowed from those before it."""
    subject = "the speaker"
    for place, piece in enumerate(pieces):
        clause = _made_whole(piece, subject) if place else piece
        if (verb := _VERB.search(clause)) and verb.start():
            saying = re.match("sa(y|id)|(is|are) saying", clause[verb.start() :])
            subject = "the words" if saying else clause[: verb.start()].strip()
        yield clause


def _made_whole(piece: str, subject: str) -> str:
    first, _, rest = piece.partition(" ")
    if first in _INFERRING:
        return _agreeing(subject, f"{_INFERRING[first]} {rest}")
    if first.lower() in ("which", "it"):
        return _agreeing(subject, rest)
    if like := re.match("that (?:resemble|mimic)s? (.+)", piece):
        return _agreeing(subject, f"is like {like[1]}")
    if first.lower() in ("it's", "it’s") or re.match(_LIKE, piece):
        return _agreeing(subject, f"is {rest if first.lower().startswith('it') else piece}")
    if first in ("saying", "say", "says"):
        return f"the speaker says {rest}"
    if relative := re.match(rf"(?:an? )?({_PART}) that (.+)", piece):
        return f"the {relative[1]} {relative[2]}"
    if _VERB.search(piece) or not re.search(rf"\b{_PART}\b", piece):
        return piece
    if state := re.fullmatch(rf"({_PART}) (\S+(?: \S+)?)", piece):
        return _agreeing(f"the {state[1]}", f"is {state[2]}")
    if re.match(rf"(?:the |their |his |her |\w+'s )*{_PART} ", piece):  # with a verb not listed
        return piece
    owner = "the voice" if re.search(rf"\b{_OF_VOICE}\b", piece) else "the speaker"
    return f"{owner} has {re.sub('^(?:the|their|his|her) ', '', piece)}"


def _agreeing(subject: str, predicate: str) -> str:
    if re.search(r"\b(?:words|eyes|lips|(?:eye)?brows|they)\b", subject, re.IGNORECASE):
        verb, _, rest = predicate.partition(" ")
        plurals = {"is": "are", "has": "have", "implies": "imply", "expresses": "express"}
        predicate = f"{plurals.get(verb, verb.removesuffix('s'))} {rest}"
    return f"{subject} {predicate}".strip()


def _listed(clause: str) -> list[str]:
    """A voice that is low, slow and flat makes three claims. Under a denial, the list is one."""
    match = re.fullmatch(rf"(.+?\b{_COPULA}) (?!an? |the |not |that |like )(.+)", clause)
    parts = re.split(r",? and |, ", match[2]) if match else []
    short = all(0 < len(part.split()) <= _MOST_WORDS_LISTED for part in parts)
    if (
        not match
        or not short
        or re.search(rf"\b(?:an?|or|no|neither|going by)\b|{_MASK}", match[2])
    ):
        return [clause]
    return [f"{match[1]} {part}" for part in parts]

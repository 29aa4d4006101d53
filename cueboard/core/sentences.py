"""Cutting text into sentences, each a verbatim part of it."""

import re

UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, which put no spaces between words."""

_TITLES = "".join(rf"(?<!\b{title})" for title in ("Mr", "Mrs", "Ms", "Dr", "St"))
_CLOSING = r"""["'”’)」』）]*+"""
# A stop inside quotation marks that the sentence runs on from ("Go!" she says) ends nothing.
_END = re.compile(
    rf"{_TITLES}(?<![.!?])[.!?]++{_CLOSING}(?=\s*+$|\s++[^a-z]|[“「]?[{UNSPACED}])"
    r"|[。｡！？؟۔।॥။។]++[”’」』）]*+"
)


def sentence_ends(text: str) -> list[int]:
    return [match.end() for match in _END.finditer(text)]


def split_sentences(text: str, at_most: int | None = None) -> list[str]:
    """All of the text. With `at_most`, neighbouring sentences are joined to fit."""
    cuts = [end for end in sentence_ends(text) if end < len(text.rstrip())]
    if at_most is not None and len(cuts) >= at_most:
        cuts = [cuts[(len(cuts) + 1) * part // at_most - 1] for part in range(1, at_most)]
    parts = (text[begin:end].strip() for begin, end in zip([0, *cuts], [*cuts, None], strict=True))
    return [part for part in parts if part]


def whole_sentences(text: str, at_most: int) -> str:
    """The text up to the end of a sentence, never inside a quotation; empty if none ends."""
    closed = [end for end in sentence_ends(text) if not _quotation_is_open(text[:end])]
    return text[: closed[:at_most][-1]].strip() if closed else ""


def has_sentences(unfinished: str, count: int) -> bool:
    """Whether a text that is still being written already holds that many whole sentences."""
    # After a closing quotation mark or a digit's point, only the next word can tell.
    undecided = re.search(r"""(["'”’)]|\d\.)\s*$""", unfinished)
    ends = sentence_ends(unfinished[: undecided.start()] if undecided else unfinished)
    return sum(not _quotation_is_open(unfinished[:end]) for end in ends) >= count


def _quotation_is_open(text: str) -> bool:
    return text.count('"') % 2 == 1 or text.count("“") > text.count("”")

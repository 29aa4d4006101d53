"""A document's sentences, by which it is searched, each with all that it must be shown with.

A sentence alone can say the opposite of its document: "Use candles" under "Do not", or "Leave now"
under another zone's heading.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cueboard.core.sentences import split_sentences
from cueboard.core.turns import shortened
from cueboard.dialogue.reply.blocks import LOOSE_HEADING, Block

_LONGEST_SENTENCE = 600  # characters; the entailment model reads 512 tokens
_LONGEST_WHOLE = 800
_LONGEST_LEAD = 200
_INTRODUCES = re.compile(r"[:?]$|\b(following|follows|these)\b", re.I)


@dataclass(frozen=True)
class Passage:
    text: str
    """One sentence or row, after the words that introduce its list."""
    whole: str
    """Likewise its paragraph; of a long one, the sentence and its neighbours."""
    headings: tuple[str, ...]
    """The document's title, which may be empty, and then each section's."""
    block: Block
    file: str = ""
    page: int | None = None

    @property
    def heading(self) -> str:
        return " / ".join(filter(None, self.headings))

    @property
    def table(self) -> int | None:
        return self.block.table

    @property
    def quote(self) -> str:
        """`whole` as it stands in the file. With markup or a lead, that is the whole block."""
        source = self.block.source
        if len(source) <= _LONGEST_WHOLE:
            return source
        found = re.search(r"\s+".join(map(re.escape, self.whole.split())), source)
        return found[0] if found else source


def passages_of(blocks: Iterable[Block]) -> Iterator[Passage]:
    headings = {1: ""}
    leads: dict[int, str] = {}  # by the depth of the block that ends with them
    after_list = False
    worded = [one for one in blocks if re.search(r"\w", one.text)]
    for block in worded:
        if block.level:
            headings, leads = {n: text for n, text in headings.items() if n < block.level}, {}
        if not block.depth and after_list:
            leads = {}
        lead = " ".join(text for depth, text in leads.items() if depth < max(block.depth, 1))
        after_list = bool(block.depth)
        sentences = _sentences(block)
        introduces = block.table is None and bool(_INTRODUCES.search(sentences[-1]))
        # "ROAD CLOSED" is no less a fact for looking like a heading, or for having nothing below.
        if block.level in (0, LOOSE_HEADING) or block is worded[-1]:
            for number in range(len(sentences) - (sentences[-1][-1] == ":")):
                short = len(block.text) <= _LONGEST_WHOLE
                whole = (
                    block.text if short else " ".join(sentences[max(0, number - 1) : number + 2])
                )
                told = (f"{lead} {text}".strip() for text in (sentences[number], whole))
                yield Passage(next(told), next(told), tuple(headings.values()), block)
        if block.level:
            headings[block.level] = block.text[:_LONGEST_LEAD]
        elif block.table is None:
            leads = {depth: text for depth, text in leads.items() if depth < block.depth}
            if introduces or block.depth:  # an item leads the items under it
                leads[block.depth] = shortened(sentences[-1], _LONGEST_LEAD)


def _sentences(block: Block) -> list[str]:
    whole = [block.text] if block.table is not None else split_sentences(block.text)
    return [
        part
        for one in whole
        for part in textwrap.wrap(one, _LONGEST_SENTENCE, break_on_hyphens=False)
    ]

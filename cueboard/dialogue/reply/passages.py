"""Cutting a document into passages: a sentence or a table's row, with what it needs to be read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from cueboard.sentences import sentence_ends

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_BULLET = re.compile(r"\s*(?:[-*+•▪–]|\d{1,2}[.)])\s+")
_LEANS_BACK = re.compile(r"(It|Its|They|Their|This|These|That|Those|Otherwise|Then|But|If so)\b")
_LONGEST = 600  # characters; the entailment model reads 512 tokens
_FULL_LINE = 60
_LONGEST_HEADING = 80


@dataclass(frozen=True)
class Passage:
    quote: str
    """As it stands in the file."""
    text: str
    """As it can be read alone."""
    heading: str = ""
    table: int | None = None
    """The line at which its table starts."""
    file: str = ""
    page: int | None = None


def of_plain(text: str) -> Iterator[Passage]:
    """A short line that is no sentence is a heading, if it stands apart or is in capitals."""
    heading = lead = ""
    for block in re.split(r"\n\s*\n", text):
        for part in (parts := _unwrapped(block)):
            plain, bullet = " ".join(part.split()), _BULLET.match(part)
            titular = len(plain) <= _LONGEST_HEADING and not (bullet or sentence_ends(plain))
            if titular and not plain.endswith(":") and (plain.isupper() or len(parts) == 1):
                heading, lead = plain, ""
            elif bullet:
                yield from _sentences(part[bullet.end() :], heading, lead or heading)
                continue
            elif plain.endswith(":"):
                lead = plain[(sentence_ends(plain) or [0])[-1] :].strip()
            yield from _sentences(part, heading, "" if plain.endswith(":") else lead)
        if not block.rstrip().endswith(":"):
            lead = ""


def of_markdown(text: str) -> Iterator[Passage]:
    tokens, lines = _MARKDOWN.parse(text), text.split("\n")
    heading, leads, header, table = "", {0: ""}, list[str](), 0
    depth = 0
    for number, token in enumerate(tokens):
        source = "\n".join(lines[slice(*token.map)]) if token.map else ""
        if token.type.endswith("_list_open"):
            depth += 1
        elif token.type.endswith("_list_close"):
            depth -= 1
        elif token.type == "table_open" and token.map:
            header, table = [], token.map[0]
        elif token.type == "tr_open":
            cells = _cells(tokens, number)
            if header and any(cells):
                yield Passage(source.strip(), _row(header, cells), heading, table)
            header = header or cells
        elif token.type in ("fence", "code_block"):
            yield from (replace(one, heading=heading) for one in of_plain(token.content))
        elif token.type == "inline" and tokens[number - 1].type == "heading_open":
            heading, leads = _plain(token), {0: ""}
        elif token.type == "inline" and tokens[number - 1].type == "paragraph_open":
            # "Use candles" means another thing under "Do not:".
            lead = (leads.get(depth - 1) or heading) if depth else ""
            leads[depth] = f"{lead} {words}".strip() if (words := _plain(token))[-1:] == ":" else ""
            for part in _unwrapped(token.content):
                for one in _sentences(part, heading, lead):
                    plain = _plain(_MARKDOWN.parseInline(one.text)[0])
                    if plain:
                        yield Passage(_as_written(one.quote, source), plain, heading)


def _unwrapped(block: str) -> list[str]:
    """Its lines, with those joined that only a margin broke."""
    parts: list[str] = []
    for above, line in pairwise(["", *block.split("\n")]):
        runs_on = len(above.strip()) >= _FULL_LINE or line.lstrip()[:1].islower()
        if parts and runs_on and not (_BULLET.match(line) or above.rstrip().endswith(":")):
            parts[-1] += f"\n{line}"
        elif line.strip():
            parts.append(line)
    return parts


def _sentences(part: str, heading: str, lead: str) -> Iterator[Passage]:
    cuts = [
        end for end in sentence_ends(part) if not _LEANS_BACK.match(part[end : end + 16].lstrip())
    ]
    for begin, end in pairwise([0, *cuts, len(part)]):
        for piece in re.finditer(
            rf"\S.{{0,{_LONGEST}}}(?!\S)|\S{{1,{_LONGEST}}}", part[begin:end], re.S
        ):
            quote = piece[0].strip()
            if re.search(r"\w", quote):
                text = " ".join(quote.split())
                yield Passage(quote, f"{lead.rstrip(':')}: {text}" if lead else text, heading)


def _cells(tokens: Sequence[Token], row: int) -> list[str]:
    end = next(n for n in range(row, len(tokens)) if tokens[n].type == "tr_close")
    return [_plain(token) for token in tokens[row:end] if token.type == "inline"]


def _row(header: Sequence[str], cells: Sequence[str]) -> str:
    told = [
        f"{name}: {cell}" if name else cell
        for name, cell in zip(header, cells, strict=False)
        if cell
    ]
    text = "; ".join(told)[: 2 * _LONGEST]
    return f"{text[0].upper()}{text[1:].rstrip('.')}."


def _plain(inline: Token) -> str:
    """Without markup, and without what is struck out."""
    words, struck = [], 0
    for child in inline.children or ():
        struck += {"s_open": 1, "s_close": -1}.get(child.type, 0)
        if not struck and child.type != "html_inline":
            words.append(" " if child.type.endswith("break") else child.content)
    return " ".join("".join(words).split())


def _as_written(quote: str, source: str) -> str:
    """The parser drops the indentation and quotation marks at the start of each line."""
    if quote in source:
        return quote
    found = re.search(r"[\s>]+".join(map(re.escape, quote.split())), source)
    return found[0] if found else source.strip()

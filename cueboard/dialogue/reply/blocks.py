"""Plain text and Markdown as one sequence of headings, paragraphs, list items and table rows."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

from cueboard.core.sentences import sentence_ends

LOOSE_HEADING = 7  # the level of a line that only looks like one

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_BULLET = re.compile(r"(\s*)(?:[-*+•▪–]|\d{1,2}[.)])\s+")
_LEANS_BACK = re.compile(
    r"\s*(?:[a-z]|(?:Its?|They|Their|Th[ie]se?|That|Those|Otherwise|Then|But|However|Only|Unless"
    r"|Except|Instead|If so|If not|Fact)\b)"
)
_STRUCK = "del|s|strike"
_HIDDEN = re.compile(rf"<!--.*?(?:-->|$)|<({_STRUCK}|script|style)\b.*?(?:</\1>|$)", re.S | re.I)
_LONGEST_HEADING = 80


@dataclass(frozen=True)
class Block:
    source: str
    """As it stands in the file."""
    text: str
    line: int
    level: int = 0
    """Of a heading."""
    depth: int = 0
    """Of a list item."""
    table: int | None = None
    """The line at which a row's table starts."""


def of_plain(text: str) -> Iterator[Block]:
    """A line runs on into the next unless it ends a sentence, so that no margin parts a "not"
    from its verb."""
    lines, first = text.split("\n"), 0
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if not line.strip():
            first = number + 1
        elif not below.strip() or _BULLET.match(below) or _stops(line, below):
            source = "\n".join(lines[first : number + 1]).strip()
            bullet = _BULLET.match(lines[first])
            words = " ".join(source[len(bullet[0].lstrip()) if bullet else 0 :].split())
            depth = 1 + bool(bullet[1]) if bullet else 0
            level = 0 if bullet else _level_of(words, first)
            yield Block(source, words, first, level, depth)
            first = number + 1


def of_markdown(text: str) -> Iterator[Block]:
    tokens, lines = _MARKDOWN.parse(text), text.split("\n")
    header, table, depth = list[str](), 0, 0
    for number, token in enumerate(tokens):
        depth += token.nesting * token.type.endswith(("_list_open", "_list_close"))
        if not token.map:
            continue
        line, opener = token.map[0], tokens[number - 1]
        if token.type == "table_open":
            header, table = [], line
        elif token.type == "tr_open":
            cells = _cells(tokens, number)
            if header:
                yield Block(lines[line].strip(), _row(header, cells), line, table=table)
            header = header or cells
        elif token.type in ("fence", "code_block", "html_block"):
            words = _untagged(token.content) if token.type == "html_block" else token.content
            yield Block(_source(lines, token), " ".join(words.split()), line, depth=depth)
        elif token.type == "inline" and opener.type == "heading_open":
            yield Block(_source(lines, token), _plain(token), line, int(opener.tag[1:]))
        elif token.type == "inline" and opener.type == "paragraph_open":
            words = _plain(token)
            level = 0 if depth else _level_of(words, line)
            yield Block(_source(lines, token), words, line, level, depth)


def _stops(line: str, below: str) -> bool:
    line = line.rstrip()
    if line.isupper() and len(line) <= _LONGEST_HEADING and not below.lstrip()[0].islower():
        return not below.isupper()
    return (
        sentence_ends(line)[-1:] == [len(line)] and line[-1] != "?" and not _LEANS_BACK.match(below)
    )


def _level_of(words: str, line: int) -> int:
    """A short line that is no sentence is taken for a heading; at the top, for the title."""
    titular = len(words) <= _LONGEST_HEADING and not (sentence_ends(words) or words[-1:] == ":")
    return titular * (LOOSE_HEADING if line else 1)


def _source(lines: Sequence[str], token: Token) -> str:
    return "\n".join(lines[slice(*token.map or (0, 0))]).strip()


def _cells(tokens: Sequence[Token], row: int) -> list[str]:
    end = next(n for n in range(row, len(tokens)) if tokens[n].type == "tr_close")
    return [_plain(token) for token in tokens[row:end] if token.type == "inline"]


def _row(header: Sequence[str], cells: Sequence[str]) -> str:
    pairs = zip(header, cells, strict=False)
    text = "; ".join(f"{name[:80]}: {cell}" if name else cell for name, cell in pairs if cell)
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def _plain(inline: Token) -> str:
    """Without markup, and without what is struck out."""
    marks = {"s_open": "<s>", "s_close": "</s>", "softbreak": " ", "hardbreak": " "}
    parts = (
        child.content
        if child.type == "html_inline"
        else marks.get(child.type, html.escape(child.content))
        for child in inline.children or ()
    )
    return " ".join(_untagged("".join(parts)).split())


def _untagged(markup: str) -> str:
    shown = re.sub("(?i)<sup>", "^", _HIDDEN.sub(" ", markup))
    return html.unescape(re.sub(r"<[^<>]*>", " ", re.sub("(?i)</su[pb]>|<sub>", "", shown)))

"""Labels as people write them."""

import re
import unicodedata

MAX_LABELS = 200
NEUTRAL = "neutral"
Cell = str | list[str]

_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,15})(?:\.0+)?")


def normalise(label: str) -> str:
    """Without case or spacing, nor the zeros that a spreadsheet adds to a number or drops."""
    label = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return str(int(whole[1])) if (whole := _WHOLE_NUMBER.fullmatch(label)) else label


def parse_labels(cell: Cell) -> tuple[str, ...]:
    """Reads `a,b`, `a; b`, `a|b` and MER's `['a', 'b']`, whose `[]` means no emotion."""
    text = cell if isinstance(cell, str) else ",".join(cell)
    if "".join(text.split()) == "[]":
        return (NEUTRAL,)
    parts = (normalise(part.strip("[]'\" \t\r\n")) for part in re.split(r"[,;|，、]", text))
    return tuple(dict.fromkeys(part for part in parts if part))

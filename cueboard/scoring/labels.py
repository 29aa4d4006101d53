"""Labels as people write them."""

import re
import unicodedata

MAX_LABELS = 200
NEUTRAL = "neutral"
Cell = str | list[str]


def normalise(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def parse_labels(cell: Cell) -> tuple[str, ...]:
    """Reads `a,b`, `a; b`, `a|b` and MER's `['a', 'b']`, whose `[]` means no emotion."""
    text = cell if isinstance(cell, str) else ",".join(cell)
    if "".join(text.split()) == "[]":
        return (NEUTRAL,)
    parts = (normalise(part.strip("[]'\" \t\r\n")) for part in re.split(r"[,;|，、]", text))
    return tuple(dict.fromkeys(part for part in parts if part))

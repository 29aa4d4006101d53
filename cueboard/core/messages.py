"""Names and texts as they go into a message."""

import re
from collections.abc import Sequence

_MOST_NAMES = 5
_QUOTED_CHARACTERS = 300
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def few(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + ", ..." * (len(names) > _MOST_NAMES)


def listed(parts: Sequence[str]) -> str:
    return ", and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def quoted_start(text: str) -> str:
    return f"“{text[:_QUOTED_CHARACTERS]}{'…' * (len(text) > _QUOTED_CHARACTERS)}”"


def harmless(text: str) -> str:
    """Without control characters, by which a name or transcript could command the terminal."""
    return _CONTROL.sub(" ", text)

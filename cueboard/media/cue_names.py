"""Telling a speaker's name at the start of a subtitle from "Listen:" or "[music]"."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

NEW_TURN = re.compile(r"(?:>>+|[-–—](?!\d))\s*")

_NAME = re.compile(
    r"\[([^\[\]]{1,60})\](?:\s?[:：]\s*|\s+)|([^:：!?。！？\"“]{1,60}?)\s?(?::\s+|：\s*|:$)"
)
_SOUND = re.compile(r"[-–—> ]*\[[^\[\]]*\](?!\s?[:：])")
_MOST_WORDS = 4
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Names:
    known: frozenset[str]
    hold: bool
    """Whether the file names every turn, so that a name holds until the next."""

    @classmethod
    def of(cls, cues: Sequence[Sequence[str]]) -> "Names":
        counts = Counter(name for lines in cues for line in lines if (name := _split(line)[0]))
        opening = [name for lines in cues if lines and (name := _split(lines[0])[0])]
        titled = {name for name in counts if _is_titled(name)}
        repeated = {name for name in counts if counts[name] > 1}
        if len(opening) > max(1, _NEARLY_ALL * len(cues)):
            return cls(frozenset(opening) | (titled & repeated), True)
        if len(opening) > max(1, len(cues) / 2):
            return cls(frozenset(repeated | titled.intersection(opening)), True)
        # Here and there, a bracket without a colon is a sound, such as [LAUGHS].
        sounds = {_split(line)[0] for lines in cues for line in lines if _SOUND.match(line)}
        cased = {name for name in titled - sounds if name != name.lower()}
        hold = len(cased & repeated) > 1
        shouted = {name for name in cased if name.isupper() and len(name) > 2}
        return cls(frozenset(cased if hold else shouted), hold)

    def split(self, line: str) -> tuple[str | None, str]:
        """The name, if there is one, and the words."""
        name, rest = _split(line)
        return (name, rest) if name in self.known else (None, _unmarked(line))


def _unmarked(line: str) -> str:
    return line[turn.end() :] if (turn := NEW_TURN.match(line)) else line


def _split(line: str) -> tuple[str | None, str]:
    match = _NAME.match(line := _unmarked(line))
    name = re.sub(r" \(.*\)$", "", match[1] or match[2]).strip() if match else ""
    is_sound = match and not re.search("[:：]", match[0]) and name.islower()
    return (name, line[match.end() :]) if match and name and not is_sound else (None, line)


def _is_titled(name: str) -> bool:
    return len(words := name.split()) <= _MOST_WORDS and not any(map(str.islower, words))

"""Telling a speaker's name at the start of a subtitle from "Listen:" or "[music]"."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

NEW_TURN = re.compile(r"(?:>>+|[-–—](?!\d))\s*")

_NAME = re.compile(
    r"\[([^\[\]]{1,60})\](?:\s?[:：]\s*|\s+)|([^:：!?。！？\"“]{1,60}?)\s?(?::\s+|：\s*|:$)"
)
# What transcription tools call a voice that they cannot name. By its form alone, "Step 1" is alike.
_LABEL = r"(?i:speaker|spk)(?:[ _#-]{0,2}\d{1,3}|[ _-][A-Z])"
_LABELLED = re.compile(
    rf"[\[(]({_LABEL})[\])]\s?[:：]?\s*|({_LABEL})(?: [\[(][^\[\]()]{{1,30}}[\])])?\s?[:：]\s*"
)
_BEFORE_LABEL = re.compile(rf"(?<=[.!?…。！？])\s*(?={_LABEL}\s?[:：])")
_SOUND = re.compile(r"[-–—> ]*\[[^\[\]]*\](?!\s?[:：])")
_MOST_WORDS = 4
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Names:
    known: frozenset[str]
    hold: bool
    """Whether the file names every turn, so that a name holds until the next."""

    @classmethod
    def of(cls, cues: Sequence[Sequence[str]], *, names_turns: bool = False) -> Names:
        counts = Counter(name for lines in cues for line in lines if (name := _split(line)[0]))
        opening = [name for lines in cues if lines and (name := _split(lines[0])[0])]
        titled = {name for name in counts if _is_titled(name)}
        repeated = {name for name in counts if counts[name] > 1}
        labels = {name for name in counts if re.fullmatch(_LABEL, name)}
        if len(opening) > max(0 if names_turns else 1, _NEARLY_ALL * len(cues)):
            return cls(frozenset(opening) | (titled & repeated) | labels, True)
        if len(opening) > max(1, len(cues) / 2):
            return cls(frozenset(repeated | titled.intersection(opening) | labels), True)
        # Here and there, a bracket without a colon is a sound, such as [LAUGHS].
        sounds = {_split(line)[0] for lines in cues for line in lines if _SOUND.match(line)}
        cased = {name for name in titled - sounds if name != name.lower()}
        hold = len(cased & repeated) > 1
        shouted = {name for name in cased if name.isupper() and len(name) > 2}
        known = cased if hold else shouted | (cased & repeated if labels else set())
        return cls(frozenset(known | labels), hold or bool(labels))

    def split(self, line: str, tagged: str | None = None) -> tuple[str | None, str]:
        """The name, if there is one, and the words. `tagged` is the name in the line's markup."""
        name, rest = _split(line)
        if name and (
            name == tagged or re.fullmatch(_LABEL, name) if tagged else name in self.known
        ):
            return tagged or name, rest
        return tagged or None, _unmarked(line)


def apart_by_label(line: str) -> list[str]:
    """Some tools put several turns on one line."""
    return _BEFORE_LABEL.split(line)


def _unmarked(line: str) -> str:
    return line[turn.end() :] if (turn := NEW_TURN.match(line)) else line


def _split(line: str) -> tuple[str | None, str]:
    if label := _LABELLED.match(line := _unmarked(line)):
        return label[1] or label[2], line[label.end() :]
    match = _NAME.match(line)
    name = re.sub(r" \(.*\)$", "", match[1] or match[2]).strip() if match else ""
    is_sound = match and not re.search("[:：]", match[0]) and name.islower()
    return (name, line[match.end() :]) if match and name and not is_sound else (None, line)


def _is_titled(name: str) -> bool:
    return len(words := name.split()) <= _MOST_WORDS and not any(map(str.islower, words))

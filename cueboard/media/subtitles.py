"""SRT and WebVTT files, as timed words with their speakers.

pysubs2 reads WebVTT's notes and cue names as speech, and webvtt-py refuses loosely written SRT.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from cueboard.errors import ClipError, SetupError
from cueboard.textfile import read_text

MAX_MEGABYTES = 20
OWN_HEADER = "WEBVTT - emotions read by cueboard"

_TIME = r"(?:(\d{1,3}):)?(\d{1,3}):(\d{1,2})(?:[.,](\d{1,6}))?"
_TIMING = re.compile(rf"{_TIME}\s*-{{1,2}}\s?>\s*{_TIME}(?:\s.*)?")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{0,80})?\s([^<>]{0,200})>", re.IGNORECASE)
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|<[\d:.]{5,14}>|\{\\[^{}]{0,200}\}")
_WORD_TIME = re.compile(r"\d\.\d{3}><c>")
_NEW_TURN = re.compile(r"(?:>>+|[-–—](?!\d))\s*")
_NAME = re.compile(
    r"\[([^\[\]]{1,40})\]\s?[:：]\s*|([^\W\d][\w .,'’()-]{0,39}?)\s?(?::\s+|：\s*|:$)"
)
_NOT_SAID = re.compile(r"\[[^\[\]]{0,200}\]|^[(（][^()]{0,200}[)）]|\([A-Z ,]{2,200}\)|[♪♫]")
_MOST_NAME_WORDS = 4


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str
    speaker: str | None = None
    new_turn: bool = False
    """True where a dash or `>>` says that someone else now speaks."""


def read_cues(path: Path) -> list[Cue]:
    """In the order of their times. cueboard's own export has none, as it holds its answers."""
    try:
        text = read_text(path, MAX_MEGABYTES)
    except SetupError as error:
        raise ClipError(f"its subtitles cannot be used: {error}") from error
    if text.startswith(OWN_HEADER):
        return []
    try:
        blocks = sorted(_blocks(text), key=lambda block: block[0])
    except ValueError as error:
        raise ClipError(f"its subtitles cannot be used: {path.name}, {error}") from error
    if not blocks and text.strip() and not text.lstrip().upper().startswith("WEBVTT"):
        raise ClipError(f"its subtitles cannot be used: {path.name} is neither SRT nor WebVTT")
    if _WORD_TIME.search(text):  # rolling captions show each line again above the next
        shown = [[], *([_plain(line) for line in lines] for *_, lines in blocks)]
        blocks = [
            (start, end, [line for line in lines if "><c>" in line or _plain(line) not in before])
            for (start, end, lines), before in zip(blocks, shown, strict=False)
        ]
    names = _names([[_plain(line) for line in lines] for *_, lines in blocks])
    cues: list[Cue] = []
    for start, end, lines in blocks:
        cues += _turns(start, end, lines, names, cues[-1].speaker if cues else None)
    return sorted(cues, key=lambda cue: cue.start)


def _blocks(text: str) -> Iterator[tuple[float, float, list[str]]]:
    lines = [line.strip(" \t\ufeff\xa0") for line in re.split(r"\r*\n|\r", text)]
    timed = [n for n, line in enumerate(lines) if re.match(r"\d+:\d.{0,20}-\s?>", line)]
    is_vtt = text.lstrip().upper().startswith("WEBVTT")
    for number, following in zip(timed, [*timed[1:], None], strict=False):
        if not (timing := _TIMING.fullmatch(lines[number])):
            raise ValueError(f"line {number + 1}: write times as 00:01:02,500 --> 00:01:04,000")
        start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
        if end < start:
            raise ValueError(f"line {number + 1}: the cue ends before it starts")
        body = "\n".join(lines[number + 1 : following])
        if following:  # the next cue's number, or its name
            body = re.sub(r"(?:^|\n)\d+\n?\Z" + r"|(?:^|\n)\n[^\n]+\Z" * is_vtt, "", body)
        body = re.split(r"(?:^|\n)\n(?:NOTE|STYLE|REGION)\b", body)[0] if is_vtt else body
        yield start, end, [line for line in re.split(r"\n|\\N|<br ?/?>", body) if line]


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    whole = int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds)
    return round(whole + float(f"0.{fraction or 0}"), 3)


def _plain(line: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", line)).split())


def _named(line: str) -> tuple[str | None, str]:
    line = line[turn.end() :] if (turn := _NEW_TURN.match(line)) else line
    match = _NAME.match(line)
    name = re.sub(r" \(.*\)$", "", match[1] or match[2]).strip() if match else ""
    return (name, line[match.end() :]) if match and name else (None, line)


def _names(blocks: list[list[str]]) -> set[str]:
    """Of what stands before a colon, that which is a speaker's name and not "Listen"."""
    counts = Counter(name for lines in blocks for line in lines if (name := _named(line)[0]))
    opening = [name for lines in blocks if lines and (name := _named(lines[0])[0])]
    titled = {
        name
        for name in counts
        if len(name.split()) <= _MOST_NAME_WORDS and not any(map(str.islower, name.split()))
    }
    if len(opening) > max(1, 0.8 * len(blocks)):
        titled = {name for name in titled if counts[name] > 1 or name.isupper()}
        return titled.union(opening)
    is_custom = sum(counts[name] > 1 for name in titled) > 1
    return {name for name in titled if is_custom or name.isupper() or counts[name] > 2}


def _turns(
    start: float, end: float, lines: list[str], names: set[str], speaker: str | None
) -> Iterator[Cue]:
    """A name holds until the next turn. Two turns in one cue share its time by their lengths."""
    turns: list[Cue] = []
    for line in (part for one in lines for part in re.split(r"(?i)(?=<v[\s.])", one) if part):
        voice, words = _VOICE.match(line), _plain(line)
        dash, (name, rest) = _NEW_TURN.match(words), _named(words)
        if voice or name not in names:
            name = _plain(voice[1]) if voice else None
            rest = words[dash.end() :] if dash else words
        if name or dash or not turns:
            speaker = name or (None if dash else speaker)
            turns.append(Cue(start, end, rest, speaker, bool(dash)))
        else:
            turns[-1] = replace(turns[-1], text=f"{turns[-1].text} {rest}")
    turns = [replace(one, text=" ".join(_NOT_SAID.sub(" ", one.text).split())) for one in turns]
    turns = [one for one in turns if re.search(r"\w", one.text)]
    pace = (end - start) / max(1, sum(len(one.text) for one in turns))
    for turn in turns:
        yield replace(turn, start=round(start, 3), end=round(start + pace * len(turn.text), 3))
        start += pace * len(turn.text)

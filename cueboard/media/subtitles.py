"""SRT and WebVTT files, as timed words with their speakers.

pysubs2 reads WebVTT's notes and cue names as speech, and webvtt-py refuses loosely written SRT.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from cueboard.errors import ClipError, SetupError
from cueboard.media.cue_names import NEW_TURN, Names
from cueboard.textfile import read_text

MAX_MEGABYTES = 20
OWN_HEADER = "WEBVTT - emotions read by cueboard"

_TIME = r"(?:(\d{1,3}):)?(\d{1,3}):(\d{1,2})(?:[.,](\d{1,6}))?"
_TIMING = re.compile(rf"{_TIME}\s*[-–—]{{1,2}}\s?>\s*{_TIME}(?:\s.*)?")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{0,80})?\s([^<>]{0,200})>", re.IGNORECASE)
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|<[\d:.]{5,14}>|\{\\[^{}]{0,200}\}")
_NOT_SAID = re.compile(r"\[[^\[\]]{0,200}\]|^[(（][^()]{0,200}[)）]|\([A-Z ,]{2,200}\)|[♪♫]")
_FLASH = 0.05  # seconds
_ROLLING = 0.3  # the share of cues that repeat the one before

Block = tuple[float, float, list[str]]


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
    blocks = _once_each(blocks)
    names = Names.of([[_plain(line) for line in lines] for *_, lines in blocks])
    holds, cues = names.hold or bool(_VOICE.search(text)), list[Cue]()
    for start, end, lines in blocks:
        runs_on = cues and cues[-1].text[-1] not in ".!?" and start - cues[-1].end < 1
        speaker = cues[-1].speaker if cues and (holds or runs_on) else None
        cues += _turns(start, end, lines, names, speaker)
    return sorted(cues, key=lambda cue: cue.start)


def _blocks(text: str) -> Iterator[Block]:
    lines = [line.strip(" \t\ufeff\xa0") for line in re.split(r"\r*\n|\r", text)]
    timed = [n for n, line in enumerate(lines) if re.match(r"-?\d+:-?\d.{0,20}[-–—]\s?>", line)]
    is_vtt = text.lstrip().upper().startswith("WEBVTT")
    for number, following in zip(timed, [*timed[1:], None], strict=False):
        if not (timing := _TIMING.fullmatch(lines[number])):
            raise ValueError(f"line {number + 1}: write times as 00:01:02,500 --> 00:01:04,000")
        start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
        if end < start:
            raise ValueError(f"line {number + 1}: the cue ends before it starts")
        body = "\n".join(lines[number + 1 : following])
        if following:  # the next cue's number, or its name
            body = re.sub(r"(?:^|\n)(?:\d+|\n[^\n]+)\Z" if is_vtt else r"(?:^|\n)\d+\Z", "", body)
        body = re.split(r"(?:^|\n)\n(?:NOTE|STYLE|REGION)\b", body)[0] if is_vtt else body
        yield start, end, [line for line in re.split(r"\n|\\N|<br ?/?>", body) if line]


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    whole = int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds)
    return round(whole + float(f"0.{fraction or 0}"), 3)


def _plain(line: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", line)).split())


def _once_each(blocks: list[Block]) -> list[Block]:
    """Rolling captions show each line again above the next, and karaoke once for each word."""

    def said(line: str) -> tuple[list[str], str]:
        return _VOICE.findall(line), _plain(line)

    once, repeats = blocks[:1], 0
    for (_, until, before), (start, end, lines) in pairwise(blocks):
        moves_on = start - until < _FLASH and (lines != before or end - start < _FLASH)
        shown = list(map(said, before)) if moves_on else []
        new = [line for line in lines if "><c>" in line or said(line) not in shown]
        repeats += len(new) < len(lines)
        if new:
            once.append((start, end, new))
        elif lines:
            once[-1] = (once[-1][0], end, once[-1][2])
    return once if repeats > _ROLLING * len(blocks) else blocks


def _turns(
    start: float, end: float, lines: list[str], names: Names, speaker: str | None
) -> Iterator[Cue]:
    """Two turns in one cue share its time by their lengths."""
    turns: list[Cue] = []
    for line in (part for one in lines for part in re.split(r"(?i)(?=<v[\s.])", one) if part):
        voice, words = _VOICE.match(line), _plain(line)
        dash = NEW_TURN.match(words)
        name, rest = (
            (_plain(voice[1]), words[dash.end() if dash else 0 :]) if voice else names.split(words)
        )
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

"""SRT and WebVTT files, as timed words with their speakers.

pysubs2 reads WebVTT's notes and cue names as speech, and webvtt-py refuses loosely written SRT.
"""

import html
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from cueboard.core.errors import ClipError, SetupError
from cueboard.core.textfile import read_text
from cueboard.formats.cue_names import NEW_TURN, Names, apart_by_label
from cueboard.formats.cue_times import in_seconds, is_timing, timing_of

log = logging.getLogger(__name__)

MAX_MEGABYTES = 20
OWN_HEADER = "WEBVTT - emotions read by cueboard"
ZOOM_TRANSCRIPT, ZOOM_CAPTIONS = ".transcript.vtt", ".cc.vtt"

_VOICE = re.compile(r"<v(?:\.[^\s<>]{0,80})?\s([^<>]{0,200})>", re.IGNORECASE)
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|<[\d:.]{5,14}>|\{\\[^{}]{0,200}\}")
_NOT_SAID = re.compile(r"\[[^\[\]]{0,200}\]|^[(（][^()]{0,200}[)）]|\([A-Z ,]{2,200}\)|[♪♫]")
_NAMED_CUES = 3  # in a message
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
    embedded: bool = False
    """True in a recording's own track, which no user chose, so it may be set aside."""


def read_cues(path: Path) -> list[Cue]:
    """In the order of their times. cueboard's own export has none, as it holds its answers."""
    try:
        text = read_text(path, MAX_MEGABYTES)
    except SetupError as error:
        raise ClipError(f"its subtitles cannot be used: {error}") from error
    if text.startswith(OWN_HEADER):
        return []
    try:
        blocks = dict(_blocks(text))
    except ValueError as error:
        raise ClipError(f"its subtitles cannot be used: {path.name}, {error}") from error
    if not blocks and text.strip() and not text.lstrip().upper().startswith("WEBVTT"):
        raise ClipError(f"its subtitles cannot be used: {path.name} is neither SRT nor WebVTT")
    is_zoom = path.name.lower().endswith(ZOOM_TRANSCRIPT)
    return cues_in(_well_timed(path, blocks), names_turns=is_zoom)


def cues_in(timed: Iterable[Block], *, names_turns: bool = False) -> list[Cue]:
    """`names_turns` if the format is known to start each cue with its speaker's name."""
    blocks = _once_each(sorted(timed, key=lambda block: block[0]))
    plain = [
        [part for line in lines for part in apart_by_label(_plain(line))] for *_, lines in blocks
    ]
    names, cues = Names.of(plain, names_turns=names_turns), list[Cue]()
    is_tagged = any(_VOICE.search(line) for *_, lines in blocks for line in lines)
    for start, end, lines in blocks:
        runs_on = cues and cues[-1].text[-1] not in ".!?" and start - cues[-1].end < 1
        # A voice's tag ends with its cue, whereas a written name is not repeated.
        holds = cues and not is_tagged and (names.hold or runs_on)
        cues += _turns(start, end, lines, names, cues[-1].speaker if holds else None)
    return sorted(cues, key=lambda cue: cue.start)


def lines_of(body: str) -> list[str]:
    return [line for line in re.split(r"[\r\n]|\\N|<br ?/?>", body) if line]


def _blocks(text: str) -> Iterator[tuple[int, Block]]:
    """Each with the number of the line that has its times."""
    lines = [line.strip(" \t\ufeff\xa0") for line in re.split(r"\r*\n|\r", text)]
    timed, timings = [n for n, line in enumerate(lines) if is_timing(line)], []
    for number in timed:
        if not (timing := timing_of(lines[number])):
            raise ValueError(f"line {number + 1}: write times as 00:01:02,500 --> 00:01:04,000")
        timings.append(timing)
    is_vtt = text.lstrip().upper().startswith("WEBVTT")
    for number, following, times in zip(
        timed, [*timed[1:], None], in_seconds(timings), strict=False
    ):
        body = "\n".join(lines[number + 1 : following])
        if following:  # the next cue's number, or its name
            body = re.sub(r"(?:^|\n)(?:\d+|\n[^\n]+)\Z" if is_vtt else r"(?:^|\n)\d+\Z", "", body)
        body = re.split(r"(?:^|\n)\n(?:NOTE|STYLE|REGION)\b", body)[0] if is_vtt else body
        yield number + 1, (*times, lines_of(body))


def _well_timed(path: Path, blocks: dict[int, Block]) -> list[Block]:
    kept, faults = [], []
    for count, (line, (start, end, lines)) in enumerate(blocks.items(), 1):
        if start <= end > 0:
            kept.append((start, end, lines))
        elif lines:
            fault = "ends before it starts" if end < start else "is over when the recording starts"
            faults.append(f'cue {count} (line {line}, "{_plain(lines[0])[:40]}") {fault}')
    if faults:
        more = [f"{len(faults) - _NAMED_CUES} more"] * (len(faults) > _NAMED_CUES)
        log.warning("%s: left out: %s.", path, "; ".join(faults[:_NAMED_CUES] + more))
    return kept


def _plain(line: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", line.replace("\0", ""))).split())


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
    for name, dash, rest in _pieces(lines, names):
        if name or dash or not turns:
            speaker = name or (None if dash else speaker)
            turns.append(Cue(start, end, rest, speaker, dash))
        else:
            turns[-1] = replace(turns[-1], text=f"{turns[-1].text} {rest}")
    turns = [replace(one, text=" ".join(_NOT_SAID.sub(" ", one.text).split())) for one in turns]
    turns = [one for one in turns if re.search(r"\w", one.text)]
    pace = (end - start) / max(1, sum(len(one.text) for one in turns))
    for turn in turns:
        yield replace(turn, start=round(start, 3), end=round(start + pace * len(turn.text), 3))
        start += pace * len(turn.text)


def _pieces(lines: list[str], names: Names) -> Iterator[tuple[str | None, bool, str]]:
    """The name that each starts with, whether it starts with a dash, and its words."""
    for line in (part for one in lines for part in re.split(r"(?i)(?=<v[\s.])", one) if part):
        voice = _VOICE.match(line)
        tagged = _plain(voice[1]) if voice else None
        for words in apart_by_label(_plain(line)):
            name, rest = names.split(words, tagged)
            yield name, bool(NEW_TURN.match(words)), rest
            tagged = None

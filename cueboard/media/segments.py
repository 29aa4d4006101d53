"""Cutting a recording into segments, the unit of work."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

import numpy as np

from cueboard.core.sentences import UNSPACED, sentence_ends

Stretch = tuple[float, float]

LONGEST_SEGMENT = 30.0
MARGIN = 0.25  # of sound kept around speech
SAME_UTTERANCE_GAP = 0.8
UTTERANCE_SECONDS = 15.0
_BREATH = 0.35
_SHORTEST_PHRASE = 0.9  # a shorter one tells neither its speaker nor its emotion
_SILENT_SCENE = 10.0  # a longer pause in a video is read for its faces
_SNAP_WORDS = 6
WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:['’][^\W{UNSPACED}]+)*")


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    speech: tuple[Stretch, ...] = ()
    previous_speech_end: float = 0.0
    text: str | None = None
    """None where the words are left to speech recognition."""
    speaker: str | None = None

    @property
    def voiced(self) -> Stretch:
        """From its first speech to its last, with a margin."""
        first, last = self.speech[0][0], self.speech[-1][1]
        return max(self.start, first - MARGIN), min(self.end, last + MARGIN)


def phrases(speech: Sequence[Stretch]) -> list[Segment]:
    """The stretches of speech, with each very short one joined to its nearer neighbour."""
    gaps = [math.inf, *(b[0] - a[1] for a, b in pairwise(speech)), math.inf]
    short = [end - start < _SHORTEST_PHRASE for start, end in speech]
    parts: list[Segment] = []
    for n, (start, end) in enumerate(speech):
        leans = n and (
            (short[n] and gaps[n] <= gaps[n + 1]) or (short[n - 1] and gaps[n] < gaps[n - 1])
        )
        _add(
            parts, Segment(start, end, ((start, end),)), SAME_UTTERANCE_GAP if leans else -math.inf
        )
    return parts


def join_phrases(parts: Sequence[Segment]) -> list[Segment]:
    """Utterances: one speaker's phrases with no more than a breath between them."""
    joined: list[Segment] = []
    for part in parts:
        alike = joined and joined[-1].speaker == part.speaker and not (joined[-1].text or part.text)
        _add(joined, part, _BREATH if alike else -math.inf)
    return joined


def _add(parts: list[Segment], part: Segment, longest_gap: float) -> None:
    last = parts[-1] if parts else None
    if last and part.start - last.end < longest_gap and part.end - last.start <= UTTERANCE_SECONDS:
        parts[-1] = replace(last, end=part.end, speech=last.speech + part.speech)
    else:
        parts.append(part)


def laid_out(
    utterances: Sequence[Segment], finish: float, *, video: bool, begin: float = 0.0
) -> list[Segment]:
    """With their margins and a video's silent scenes. No two start at the same time."""
    middles = [(one.end + other.start) / 2 for one, other in pairwise(utterances)]
    segments: list[Segment] = []
    spoken_until = begin
    for one, (low, high) in zip(utterances, pairwise([begin, *middles, finish]), strict=False):
        room = min(MARGIN, (LONGEST_SEGMENT - one.end + one.start) / 2)
        start = min(one.start, max(low, one.start - room))
        start = round(max(start, segments[-1].start + 0.001 if segments else begin), 3)
        end = round(max(one.end, min(high, one.end + room), start + 0.001), 3)
        speech = tuple((max(a, start), b) for a, b in one.speech if b > start + 0.05)
        before = min(spoken_until, speech[0][0]) if speech else spoken_until
        segments.append(Segment(start, end, speech, before, one.text, one.speaker))
        spoken_until = max([spoken_until, *(b for _, b in speech)])
    if video:
        ends = list(accumulate((segment.end for segment in segments), max, initial=begin))
        starts = [*(segment.start for segment in segments), finish]
        for start, end in zip(ends, starts, strict=True):
            if end - start > _SILENT_SCENE:
                cuts = np.linspace(start, end, math.ceil((end - start) / _SILENT_SCENE) + 1)
                segments += [Segment(*pair) for pair in pairwise(cuts.round(3).tolist())]
    return sorted(segments, key=lambda segment: segment.start)


def share_text(given: str, heard: Sequence[str]) -> list[str]:
    """Cut a whole recording's transcript where the words heard in each segment end."""
    words = list(WORD.finditer(given))
    heard_words = [WORD.findall(part.casefold()) for part in heard]
    flat = [word for part in heard_words for word in part]
    matcher = SequenceMatcher(None, flat, [word[0].casefold() for word in words])
    blocks = matcher.get_matching_blocks()
    pairs = [(here + n, there + n) for here, there, length in blocks for n in range(length)]
    heard_at, given_at = np.array([(-1, -1), *pairs, (len(flat), len(words))]).T
    starts = [word.start() for word in words]
    stops = np.searchsorted(starts, sentence_ends(given))
    counts = []
    for end in list(accumulate(map(len, heard_words)))[:-1]:
        # Between matched words, and throughout a translation, the cut is placed in proportion
        # and then moved to a sentence's end if one is near.
        after = np.searchsorted(heard_at, end)
        guess = np.interp(end - 0.5, heard_at, given_at) + 0.5
        near = stops[(stops > given_at[after - 1]) & (stops <= given_at[after])]
        near = near[np.abs(near - guess) <= _SNAP_WORDS]
        counts.append(near[np.abs(near - guess).argmin()] if near.size else round(guess))
    cuts = [_cut_before(given, starts[n]) if n < len(words) else len(given) for n in sorted(counts)]
    return [given[begin:end].strip() for begin, end in pairwise([0, *cuts, len(given)])]


def _cut_before(text: str, word_start: int) -> int:
    """Opening marks belong to the word that follows them."""
    return len(text[:word_start].rstrip("\"'“‘([¿¡$「"))

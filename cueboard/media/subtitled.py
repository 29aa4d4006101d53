"""A long recording's utterances, where subtitles give their words and times."""

import logging
import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cueboard.core.errors import ClipError
from cueboard.core.sentences import sentence_ends
from cueboard.core.turns import speaker_key
from cueboard.formats.subtitles import Cue
from cueboard.media.segments import (
    LONGEST_SEGMENT,
    MARGIN,
    SAME_UTTERANCE_GAP,
    UTTERANCE_SECONDS,
    Segment,
    Stretch,
    share_text,
)
from cueboard.media.sound import Sound, excerpt, is_audible

log = logging.getLogger(__name__)

_MOST_LATE_CUES = 0.1  # as a share; credits often follow the end
_SHORTEST_CUE = 0.2
_LEAD = 0.15  # by which a cue may come before its speech
_PUNCTUATED = 0.2  # the share of cues with a stop
_SLIVER = 0.3  # of a neighbour's speech, in a cue's time
_UNCAPTIONED = 2.0  # of speech that runs on past a cue; less is the cue's timing being loose
_LONGEST_CUE = LONGEST_SEGMENT - 2 * MARGIN


def fitting(
    cues: Sequence[Cue], duration: float, speech: Sequence[Stretch], file: str
) -> list[Cue]:
    """A file that does not fit fails the clip. A track that does not is left unread."""
    kept = [cue for cue in cues if cue.start <= duration - _SHORTEST_CUE]
    fault = None
    if len(cues) - len(kept) > max(1, _MOST_LATE_CUES * len(cues)) or (cues and not kept):
        fault = f"goes on until {cues[-1].end:.0f} s, and the recording ends at {duration:.0f} s"
    elif _are_out_of_step(kept, speech):
        fault = "is out of step with the speech"
    if fault and cues[0].embedded:
        log.warning("%s %s, and is left unread.", file, fault)
        return []
    if fault:
        raise ClipError(f"its subtitles cannot be used: {file} {fault}; retime it, or move it away")
    return [replace(c, end=min(duration, max(c.end, c.start + _SHORTEST_CUE))) for c in kept]


def subtitled(cues: Sequence[Cue], speech: Sequence[Stretch], sound: Sound) -> list[Segment]:
    """Without their margins."""
    starts, ends = [start for start, _ in speech], [end for _, end in speech]
    segments = []
    for cue in (part for one in _utterances(cues, ends) for part in _short_enough(one)):
        heard = speech[bisect(ends, cue.start) : bisect(starts, cue.end)]
        cut = [(max(a, cue.start - MARGIN), min(b, cue.end + MARGIN)) for a, b in heard]
        own = tuple(
            (round(a, 3), round(b, 3))
            for (a, b), whole in zip(cut, heard, strict=True)
            if (a, b) == whole or min(b, cue.end) - max(a, cue.start) >= _SLIVER
        )
        if not own and is_audible(excerpt(sound, cue.start, cue.end)):
            own = ((cue.start, cue.end),)  # the cue vouches for speech that the detector missed
        edges = [cue.start, cue.end, *(edge for stretch in own for edge in stretch)]
        segments.append(Segment(min(edges), max(edges), own, text=cue.text, speaker=cue.speaker))
    return segments


def uncaptioned(speech: Sequence[Stretch], segments: Sequence[Segment]) -> list[Stretch]:
    ordered = sorted(segments, key=lambda segment: segment.start)
    lows = np.maximum.accumulate([0.0, *(one.end for one in ordered)])
    highs = np.array([*(one.start for one in ordered), math.inf])
    left = []
    for start, end in speech:
        for gap in range(np.searchsorted(highs, start), np.searchsorted(lows, end)):
            part = max(start, float(lows[gap])), min(end, float(highs[gap]))
            if part == (start, end) or part[1] - part[0] >= _UNCAPTIONED:
                left.append(part)
    return left


def _are_out_of_step(cues: Sequence[Cue], speech: Sequence[Stretch]) -> bool:
    """Most cues lie over silence, and most speech has no cue."""
    starts, ends = [start for start, _ in speech], [end for _, end in speech]
    under = [
        range(bisect(ends, cue.start - MARGIN), bisect(starts, cue.end + MARGIN)) for cue in cues
    ]
    met = {number for numbers in under for number in numbers}
    can_tell = len(cues) > 2 or any(cue.embedded for cue in cues)
    return can_tell and 2 * sum(map(bool, under)) < len(cues) and 2 * len(met) < len(speech)


def _utterances(cues: Sequence[Cue], speech_ends: Sequence[float]) -> list[Cue]:
    """Subtitles break wherever the screen is full. Their stops show where a sentence goes on;
    automatic ones have none, and there the pauses must."""

    def stretch(cue: Cue) -> int:
        return bisect(speech_ends, min(cue.start + _LEAD, (cue.start + cue.end) / 2))

    punctuated = sum(bool(sentence_ends(cue.text)) for cue in cues) >= _PUNCTUATED * len(cues)
    joined = list(cues[:1])
    for before, cue in pairwise(cues):
        last = joined[-1]
        same_turn = speaker_key(cue.speaker) == speaker_key(last.speaker) and not cue.new_turn
        if same_turn and last.start < cue.start < last.end:  # it only stayed on the screen
            last = joined[-1] = replace(last, end=cue.start)
        if (
            same_turn
            and cue.start - last.end < SAME_UTTERANCE_GAP
            and cue.end - last.start <= UTTERANCE_SECONDS
            and len(last.text) not in sentence_ends(last.text)
            and (punctuated or stretch(before) == stretch(cue))
        ):
            joined[-1] = replace(last, end=max(last.end, cue.end), text=f"{last.text} {cue.text}")
        else:
            joined.append(cue)
    return joined


def _short_enough(cue: Cue) -> Iterator[Cue]:
    if cue.end - cue.start <= _LONGEST_CUE:
        yield cue
        return
    count = math.ceil((cue.end - cue.start) / UTTERANCE_SECONDS)
    times = np.linspace(cue.start, cue.end, count + 1).round(3).tolist()
    shares = share_text(cue.text, ["_ " * 100] * count)
    for (start, end), text in zip(pairwise(times), shares, strict=True):
        if text:
            yield replace(cue, start=start, end=end, text=text)

"""When each word of a transcript is said: dynamic time warping over Whisper's cross-attention."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from typing import NamedTuple

import librosa
import numpy as np
from numpy.typing import NDArray

from cueboard.core.records import Floats
from cueboard.core.sentences import sentence_ends
from cueboard.media.forcing import Forced
from cueboard.media.segments import MARGIN, WORD, Segment, Stretch

_Indices = NDArray[np.intp]

_FRAME = 0.02  # seconds, the encoder's
_LAG = 0.04  # by which attention trails the sound
_TAIL = 0.2  # of a last word, which goes to the stop after it
_FAINT = 1e-4
_UNATTENDED = 0.045  # of a usual token's peak
_SLIVER = 0.12  # a word's overlap with the speech across a pause, if it does not belong there
_LONG_WORD = 0.6
_ATTENDED = 0.3  # of a word's peak
_AS_LIKELY = 0.0  # nats
_MOST_SURPRISAL = 6.0, 2.3  # nats for a sentence that is said, and more for each of its tokens
_SLOW_SPEECH = 0.6, 0.075  # seconds at most for an utterance, and more for each of its bytes


class Word(NamedTuple):
    """In an unspaced script, each character is one."""

    text: str
    place: int
    """Of its first character in the transcript."""
    start: float
    end: float

    @property
    def characters(self) -> range:
        return range(self.place, self.place + len(self.text))


@dataclass(frozen=True)
class WordTimes:
    """It may run a model, so it belongs on the compute thread."""

    transcript: str
    speech: Sequence[Stretch]
    align: Callable[[], tuple[Word, ...]]

    @cached_property
    def words(self) -> tuple[Word, ...]:
        return self.align() if self.speech and WORD.search(self.transcript) else ()

    def of(self, begin: int, end: int) -> Stretch | None:
        """When that part of the transcript is said."""
        if self.fills_the_speech(begin, end):
            return self.speech[0]
        own = [word for word in self.words if begin - len(word.text) < word.place < end]
        return (own[0].start, own[-1].end) if own else None

    def fills_the_speech(self, begin: int, end: int) -> bool:
        """All the words, in one breath with no room for anything else: that needs no model."""
        text, (least, a_byte) = self.transcript, _SLOW_SPEECH
        return (
            len(self.speech) == 1
            and bool(WORD.search(text))
            and not WORD.search(text[:begin] + text[end:])
            and self.speech[0][1] - self.speech[0][0] <= least + a_byte * len(text.encode())
        )


def align(
    text: str, force: Callable[[float], Forced], segment: Segment, *, heard: bool
) -> tuple[Word, ...]:
    """`force` follows the text through the segment's voice, from a time on.

    Unless the text was `heard`, its sentences that the model does not find said are left out.
    """
    speech, start = segment.speech, segment.voiced[0]
    words = _warp(text, forced := force(start), speech, start)
    if len(words) > 1 and (later := [one for one in speech if one[1] > words[1].start]):
        start = max(start, later[0][0] - MARGIN)
        # The first token attends to the first sound, be it a laugh or another's words. If the
        # word is as likely without what precedes the pause, it comes after the pause.
        if words[0].end < later[0][0]:
            own, again = _tokens_of(words[0].characters, forced), force(start)
            if again.surprisal[own].sum() < forced.surprisal[own].sum() + _AS_LIKELY:
                words = _warp(text, forced := again, later, start)
    unsaid = [] if heard else list(_unsaid(text, forced, words))
    return tuple(word for word in words if not any(word.place in part for part in unsaid))


def _warp(text: str, forced: Forced, speech: Sequence[Stretch], start: float) -> list[Word]:
    """Every word lies within one stretch of the speech."""
    times = start - _LAG + _FRAME * np.arange(forced.attention.shape[1])
    edge = np.searchsorted(np.ravel(speech), times, side="right")
    spoken = edge % 2 == 1
    times, stretch, attention = times[spoken], edge[spoken] // 2, forced.attention[:, spoken]
    if len(times) < len(attention):
        return []
    stops = [_tokens_of(range(end - 1, end), forced).start for end in sentence_ends(text)]
    tokens, frames = _path(attention, stops)
    found, spans = list(WORD.finditer(text)), []
    for own in (_tokens_of(range(*word.span()), forced) for word in found):
        span = np.unique(frames[slice(*np.searchsorted(tokens, [own.start, own.stop]))])
        spans.append(_without_lead_in(span, stretch, attention[own.start]))
    starts = [float(times[span[0]]) for span in spans]
    ends = [
        min(float(times[span[-1]]) + _TAIL, speech[stretch[span[-1]]][1], max(next_, own + _FRAME))
        for span, own, next_ in zip(spans, starts, [*starts[1:], math.inf], strict=True)
    ]
    return [
        Word(word[0], word.start(), round(first, 3), round(last, 3))
        for word, first, last in zip(found, starts, ends, strict=True)
    ]


def _path(attention: Floats, stops: Sequence[int]) -> tuple[_Indices, _Indices]:
    """Tokens and their frames, in order. Speech that the text leaves out may follow any stop."""
    shares = attention / (attention.sum(axis=1, keepdims=True) + 1e-30)
    # The more thinly the heads spread their attention, the less of it marks a frame as a word's.
    unattended = _UNATTENDED * np.median(shares.max(axis=1))
    gaps = [0, *(stop + 1 for stop in stops), len(shares)]
    cost = -np.log(np.insert(shares, gaps, unattended, axis=0) + _FAINT)
    rows, frames = librosa.sequence.dtw(C=cost)[1][::-1].T
    tokens = np.insert(np.arange(len(shares)), gaps, -1)[rows]
    return tokens[tokens >= 0], frames[tokens >= 0]


def _tokens_of(characters: range, forced: Forced) -> slice:
    first, last = np.searchsorted(forced.places, [characters.start + 1, characters.stop])
    return slice(first, max(last + 1, np.searchsorted(forced.places, characters.stop, "right")))


def _unsaid(text: str, forced: Forced, words: Sequence[Word]) -> Iterator[range]:
    """Judged by the words alone, as the stops are the writer's choice."""
    worded = np.zeros(len(forced.places), bool)
    for word in words:
        worded[_tokens_of(word.characters, forced)] = True
    cuts, (allowed, a_token) = sorted({0, *sentence_ends(text), len(text)}), _MOST_SURPRISAL
    for part in (range(len(text)), *starmap(range, pairwise(cuts))):
        own = _tokens_of(part, forced)
        if (forced.surprisal[own][worded[own]] - a_token).sum() > allowed:
            yield part


def _without_lead_in(frames: _Indices, stretch: _Indices, attention: Floats) -> _Indices:
    """A word may still take in a laugh or an aside that comes before it."""
    pieces = np.split(frames, np.flatnonzero(np.diff(stretch[frames])) + 1)
    whole = [piece for piece in pieces if len(piece) * _FRAME > _SLIVER]
    own = whole[-1] if whole else max(pieces, key=len)
    if len(own) * _FRAME <= _LONG_WORD:
        return own
    return own[np.argmax(attention[own] >= _ATTENDED * attention[own].max()) :]

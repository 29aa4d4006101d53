"""When each word of a transcript is said: dynamic time warping over Whisper's cross-attention."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import librosa
import numpy as np
from numpy.typing import NDArray

from cueboard.core.records import Floats
from cueboard.core.sentences import sentence_ends
from cueboard.media.forcing import Forced
from cueboard.media.segments import WORD, Stretch

_Indices = NDArray[np.intp]

_FRAME = 0.02  # seconds, the encoder's
_LAG = 0.06  # by which attention trails the sound
_SLIVER = 0.12  # a word's overlap with the speech across a pause, if it does not belong there
_LONG_WORD = 0.6
_ATTENDED = 0.3  # of a word's peak
_MOST_SURPRISAL = 4.0  # nats a token; a sentence with more is not what is said
_SLOW_SPEECH = 0.6, 0.075  # seconds at most for an utterance, and more for each of its bytes


class Word(NamedTuple):
    """In an unspaced script, each character is one."""

    text: str
    place: int
    """Of its first character in the transcript."""
    start: float
    end: float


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
    text: str, forced: Forced, speech: Sequence[Stretch], start: float, *, heard: bool
) -> tuple[Word, ...]:
    """`start` is the time of the sound that was encoded. Every word lies within the `speech`.

    Unless the text was `heard`, its sentences that the model does not find said are left out.
    """
    times = start - _LAG + _FRAME * np.arange(forced.attention.shape[1])
    stretch = np.searchsorted(np.ravel(speech), times, side="right")  # odd within speech
    spoken = stretch % 2 == 1
    times, stretch, attention = times[spoken], stretch[spoken], forced.attention[:, spoken]
    if len(times) < len(attention):
        return ()
    cost = -attention / (np.linalg.norm(attention, axis=0) + 1e-12)
    tokens, frames = librosa.sequence.dtw(C=cost + 1)[1][::-1].T
    unsaid = [] if heard else list(_unsaid(text, forced))
    words = []
    for word in WORD.finditer(text):
        if any(word.start() in sentence for sentence in unsaid):
            continue
        own = _tokens_of(range(*word.span()), forced)
        span = frames[slice(*np.searchsorted(tokens, [own.start, own.stop]))]
        span = _without_lead_in(np.unique(span), stretch, attention[own.start])
        first, last = times[span[0]], min(times[span[-1]] + _FRAME, speech[-1][1])
        words.append(Word(word[0], word.start(), round(float(first), 3), round(float(last), 3)))
    return tuple(words)


def _tokens_of(characters: range, forced: Forced) -> slice:
    first, last = np.searchsorted(forced.places, [characters.start + 1, characters.stop])
    return slice(first, max(last + 1, np.searchsorted(forced.places, characters.stop, "right")))


def _unsaid(text: str, forced: Forced) -> Iterator[range]:
    cuts = sorted({0, *sentence_ends(text), len(text)})
    for sentence in map(range, cuts, cuts[1:]):
        if forced.surprisal[_tokens_of(sentence, forced)].mean() > _MOST_SURPRISAL:
            yield sentence


def _without_lead_in(frames: _Indices, stretch: _Indices, attention: Floats) -> _Indices:
    """Warping gives every frame to some token, so a word takes in any laugh or aside before it."""
    pieces = np.split(frames, np.flatnonzero(np.diff(stretch[frames])) + 1)
    whole = [piece for piece in pieces if len(piece) * _FRAME > _SLIVER]
    own = whole[-1] if whole else max(pieces, key=len)
    if len(own) * _FRAME <= _LONG_WORD:
        return own
    return own[np.argmax(attention[own] >= _ATTENDED * attention[own].max()) :]

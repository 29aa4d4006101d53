"""What is marked in a voice, by name and in words.

Small models and entailment models cannot read the numbers, so code says what they mean. Pitch
and effort are told only against the speaker's usual: without it, one is the speaker's sex and
the other their microphone.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from cueboard.media.observations import Delivery, Usual
from cueboard.media.segments import Stretch

if TYPE_CHECKING:
    from cueboard.media.alignment import Word

MARKED_PITCH, _NEAR_PITCH = 3.0, 1.5  # semitones from the usual
MARKED_EFFORT = 6.0  # dB from the usual
WIDE, FLAT = 10.0, 2.0  # semitones
RISING, FALLING = 3.5, -5.0  # a statement falls a little anyway
SLOW, FAST = 3.4, 5.1  # syllables a second
LONG_PAUSE = 1.0
_WITHIN_A_WORD = 0.75  # of a stress

_STOPS = re.compile(r"""[-.,;:!?…"“”„«»¿¡()]""")
_SYLLABLE = re.compile(r"[aeiouy]+")
_SILENT_E = re.compile(r"(?<=[aeiouy][^aeiouy\W])e(?=s?\b)|(?<=[^aeiouytd])e(?=d\b)")


def marked(
    voice: Delivery, usual: Usual | None, written_pace: float | None, pause: float
) -> Iterator[tuple[str, str]]:
    """Each name with its clause."""
    if (shift := semitones_from(usual, voice)) is not None and abs(shift) >= MARKED_PITCH:
        name, side = ("high_pitch", "above") if shift > 0 else ("low_pitch", "below")
        yield name, f"the pitch is {abs(shift):.0f} semitones {side} the speaker's usual"
    # Vowels shift the spectrum too, but unlike effort they do not carry the pitch along.
    effort = effort_from(usual, voice) if voice.pitch_range is not None else None
    if effort and abs(effort) >= MARKED_EFFORT and effort * (shift or 0) > 0:
        name, how = ("forceful", "more forceful") if effort > 0 else ("soft", "softer")
        yield name, f"the voice is {how} than usual"
    # Syllables counted in the sound are too rough alone, and a text may be cut or translated.
    if voice.pace and written_pace:
        if min(voice.pace, written_pace) >= FAST:
            yield "fast", "the pace is fast"
        elif max(voice.pace, written_pace) <= SLOW:
            yield "slow", "the pace is slow"
    ending = voice.ending or 0.0
    if voice.pitch_range is not None and voice.pitch_range >= WIDE:
        yield "wide_pitch", "the intonation swings widely"
    if ending >= RISING:
        yield "rising", "the pitch rises at the end"
    elif ending <= FALLING:
        yield "falling", "the pitch falls at the end"
    elif voice.pitch_range is not None and voice.pitch_range <= FLAT and not voice.stress:
        yield "flat_pitch", "the intonation is flat"
    if pause >= LONG_PAUSE:
        yield "after_pause", "the speech follows a long pause"


def stressed(stress: Stretch, words: Iterable[Word], transcript: str) -> Iterator[tuple[str, str]]:
    """Word times are rough, so a stress that straddles two words names neither."""
    start, end = stress
    # In some scripts, what is timed is a letter or a part of a word.
    whole = {_STOPS.sub("", word) for word in transcript.split()}
    for word in (one for one in words if one.text in whole):
        if min(end, word.end) - max(start, word.start) >= _WITHIN_A_WORD * (end - start):
            yield "stressed_word", f'the word "{word.text}" is stressed'


def as_sentence(clauses: Sequence[str]) -> str:
    *first, last = clauses
    return f"{', '.join(first)}, and {last}" if first else last


def unmarked(voice: Delivery, usual: Usual | None) -> str:
    shift = semitones_from(usual, voice)
    near = shift is not None and abs(shift) <= _NEAR_PITCH
    return (
        "the pitch is near the speaker's usual"
        if near
        else "no marked pace or intonation is measured"
    )


def in_numbers(voice: Delivery) -> str:
    """Those that need no reference, for a model: they may tell it more than the cue does."""
    measures = {
        "a pitch range of {:.0f} semitones": voice.pitch_range,
        "{:+.0f} semitones at the end": voice.ending,
        "about {:.0f} syllables a second": voice.pace,
    }
    known = [text.format(value) for text, value in measures.items() if value is not None]
    return f" ({', '.join(known)})" * bool(known)


def semitones_from(usual: Usual | None, voice: Delivery) -> float | None:
    return 12 * math.log2(voice.pitch / usual.pitch) if usual and voice.pitch else None


def effort_from(usual: Usual | None, voice: Delivery) -> float | None:
    return voice.effort - usual.effort if usual and voice.effort is not None else None


def written_pace(words: str, speech: Sequence[Stretch]) -> float | None:
    """Syllables a second by the spelling; None with digits, or letters that are not Latin."""
    parts = unicodedata.normalize("NFKD", words.lower())
    letters = "".join(part for part in parts if not unicodedata.combining(part))
    if any(one.isdigit() or (one.isalpha() and not one.isascii()) for one in letters):
        return None
    syllables = len(_SYLLABLE.findall(_SILENT_E.sub("", letters)))
    return syllables / sum(end - start for start, end in speech) if syllables and speech else None

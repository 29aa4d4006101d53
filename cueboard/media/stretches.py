"""What of a recording belongs to one stretch of it: its speech, its cues and its identity."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from cueboard.core.clip import Clip
from cueboard.core.errors import ClipError
from cueboard.formats.subtitles import Cue
from cueboard.media.container import Recording
from cueboard.media.frames import sample_frames
from cueboard.media.identity import Identity, decoded_hash, identify_media
from cueboard.media.segments import Stretch
from cueboard.media.sound import Sound, excerpt, is_audible

_ROUNDED_UP = 0.5  # seconds by which an `end` may pass the file's, as players show whole ones
_SLIVER = 0.3  # of a neighbour's speech
_SHORTEST_SPEECH = 0.1
_MOST_OF_A_CUE = 0.75


def bounds_of(clip: Clip, duration: float) -> Stretch:
    last = round(duration, 3)
    start, end = clip.start or 0.0, last if clip.end is None else clip.end
    if clip.is_stretch and (start >= last or end > last + _ROUNDED_UP):
        raise ClipError(f"the stretch lies outside the recording, which ends at {last:g} s")
    return start, min(end, last)


def speech_within(speech: Sequence[Stretch], start: float, end: float) -> tuple[Stretch, ...]:
    least = max(_SHORTEST_SPEECH, min(_SLIVER, (end - start) / 2))
    return tuple(
        cut
        for whole in _touching(speech, start, end)
        for cut in [(max(whole[0], start), min(whole[1], end))]
        if cut == whole or cut[1] - cut[0] >= least
    )


def cues_within(
    cues: Sequence[Cue], speech: Sequence[Stretch], start: float, end: float
) -> tuple[list[Cue], bool]:
    """Those that are said in the stretch, and whether they hold all its captioned words.

    Where a stretch cuts through a cue, nothing tells which of the words fall inside.
    """
    own, complete = [], True
    for cue in (one for one in cues if one.start < end and one.end > start):
        # A cue may stay on the screen long after its words.
        said = speech_within(speech, cue.start, cue.end) or ((cue.start, cue.end),)
        inside = sum(max(0.0, min(b, end) - max(a, start)) for a, b in said)
        if inside >= _MOST_OF_A_CUE * sum(b - a for a, b in said):
            own.append(replace(cue, start=max(cue.start, start), end=min(cue.end, end)))
        elif inside >= _SLIVER:
            complete = False
    return own, complete


def identify_stretch(recording: Recording, sound: Sound, start: float, end: float) -> Identity:
    """As if it were cut out into a file of its own."""
    if is_audible(samples := excerpt(sound, start, end)):
        return identify_media(recording, samples)
    return Identity(content=decoded_hash(samples, sample_frames(recording, start, end)))


def _touching(speech: Sequence[Stretch], start: float, end: float) -> Sequence[Stretch]:
    return speech[bisect(speech, start, key=itemgetter(1)) : bisect(speech, end, key=itemgetter(0))]

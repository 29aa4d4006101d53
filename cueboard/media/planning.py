"""A long recording's segments, each with its speaker and any words that were given."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from cueboard.core.clip import Clip
from cueboard.core.concurrency import stop_if_cancelled
from cueboard.core.errors import ClipError
from cueboard.core.records import Floats
from cueboard.media.opened import OpenedClip
from cueboard.media.segments import Segment, join_phrases, laid_out, phrases, share_text
from cueboard.media.sound import excerpt
from cueboard.media.speakers import group_voices
from cueboard.media.subtitled import subtitled, uncaptioned

log = logging.getLogger(__name__)

_RELIABLE_SECONDS = 1.0
_PRINTED_SECONDS = 10.0
_NOTED_SEGMENTS = 50

Prints = Callable[[Iterable[Floats]], Floats]


def plan(opened: OpenedClip, clip: Clip, prints: Prints, speakers: int | None) -> list[Segment]:
    assert opened.recording
    given = subtitled(opened.cues, opened.speech, opened.sound)
    parts = sorted([*given, *phrases(uncaptioned(opened.speech, given))], key=lambda s: s.start)
    if 2 * sum(bool(part.speaker) for part in given) <= len(given):  # at most a stray name
        if clip.speaker and not speakers:
            parts = [
                replace(p, speaker=p.speaker or clip.speaker) if p.speech else p for p in parts
            ]
        else:
            parts = _by_voice(parts, opened, prints, speakers)
    video = opened.recording.video is not None
    return laid_out(join_phrases(parts), opened.end, video=video, begin=opened.start)


def with_text(
    segments: Sequence[Segment], clip: Clip, hear: Callable[[Segment], str]
) -> list[Segment]:
    """A given transcript has no times, so recognition tells which words fall where."""
    if not (spoken := [segment for segment in segments if segment.speech]):
        raise ClipError("no speech was found, so its text cannot be placed on the timeline")
    heard = []
    for number, segment in enumerate(spoken, 1):
        stop_if_cancelled()
        heard.append(hear(segment))
        if number % _NOTED_SEGMENTS == 0:
            log.info("%s: placing its text, at utterance %d of %d.", clip.name, number, len(spoken))
    shares = dict(zip(spoken, share_text(clip.text or "", heard), strict=True))
    return [replace(segment, text=shares.get(segment)) for segment in segments]


def _by_voice(
    parts: list[Segment], opened: OpenedClip, prints: Prints, speakers: int | None
) -> list[Segment]:
    spoken = [part for part in parts if part.speech]
    spans = np.reshape([(part.speech[0][0], part.speech[-1][1]) for part in spoken], (-1, 2))

    def voices() -> Iterator[Floats]:
        for start, end in spans:
            stop_if_cancelled()
            yield excerpt(opened.sound, start, min(end, start + _PRINTED_SECONDS))

    groups = [0] * len(spoken)
    if len(spoken) > 1 and speakers != 1:
        reliable = np.flatnonzero(spans[:, 1] - spans[:, 0] >= _RELIABLE_SECONDS)
        groups = group_voices(prints(voices()), reliable, speakers)
    names = {group: f"Speaker {group + 1}" for group in groups}
    told = Counter((group, part.speaker) for part, group in zip(spoken, groups, strict=True))
    names |= {group: name for (group, name), _ in reversed(told.most_common()) if name}
    heard = {part: names[group] for part, group in zip(spoken, groups, strict=True)}
    return [replace(part, speaker=part.speaker or heard.get(part)) for part in parts]

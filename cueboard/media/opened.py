"""A clip opened for reading: its sound, its identity and its segments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import librosa
import numpy as np

from cueboard.core.clip import Clip
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError
from cueboard.core.records import Floats, digest
from cueboard.core.turns import speaker_key
from cueboard.formats.subtitles import Cue
from cueboard.media.container import Recording
from cueboard.media.decoded import Decoded, Decodings, FindSpeech
from cueboard.media.frames import Frame, frames_at, sample_frames
from cueboard.media.identity import (
    Identity,
    decoded_hash,
    file_hash,
    identify_media,
    identify_still,
    identify_text,
)
from cueboard.media.observations import MediaHashes, Usual
from cueboard.media.segments import LONGEST_SEGMENT, Segment, Stretch
from cueboard.media.sound import RATE, Sound, excerpt, is_audible
from cueboard.media.stretches import bounds_of, cues_within, identify_stretch, speech_within


@dataclass(frozen=True)
class OpenedClip:
    identity: Identity
    segments: tuple[Segment, ...]
    """A long recording has none until `SignalReader` has planned them."""
    recording: Recording | None = None
    sound: Sound = field(default_factory=lambda: np.zeros(0, np.float32))
    """The whole file's, so that times are on its clock."""
    still: Frame | None = None
    file: str | None = None
    """A hash of the file's bytes; None for a row of text."""
    speech: tuple[Stretch, ...] = ()
    cues: tuple[Cue, ...] = ()
    subtitles: str | None = None
    """The name of the file that the cues are from."""
    start: float = 0.0
    end: float = 0.0
    """Of the part of the recording that the clip is. Its speech and cues lie within."""
    usual: Mapping[str, Usual | None] = field(default_factory=dict)
    """How its speakers usually sound, by `speaker_key`."""

    @property
    def is_long(self) -> bool:
        return round(self.end - self.start, 3) > LONGEST_SEGMENT

    def identities(self, segment: Segment) -> Iterator[Identity]:
        """Those under which an index may hold one segment of a recording.

        The first goes by its speech alone, so that it is the same whatever silence a row's times
        take in around it. The last is that of the same times cut out into a file.
        """
        assert self.recording
        spoken = speech_within(self.speech, segment.start, segment.end)
        spans = [(spoken[0][0], spoken[-1][1])] if spoken else []
        for start, end in dict.fromkeys([*spans, (segment.start, segment.end)]):
            yield identify_stretch(self.recording, self.sound, start, end)

    def frames(self, segment: Segment, *, glimpses: bool = False) -> list[Frame]:
        if self.still:
            return [self.still]
        if self.recording is None:
            return []
        return sample_frames(self.recording, segment.start, segment.end, glimpses=glimpses)

    def frames_at(self, segment: Segment, times: Iterable[float]) -> Iterator[Frame]:
        if self.recording:
            yield from frames_at(self.recording, segment.start, segment.end, times)

    def hashes(self, segment: Segment, frames: Sequence[Frame]) -> MediaHashes | None:
        if self.file is None:
            return None
        sound = excerpt(self.sound, segment.start, segment.end)
        return MediaHashes(file=self.file, decoded=decoded_hash(sound, frames))

    def excerpt(self, start: float, end: float) -> Floats:
        return excerpt(self.sound, start, end)

    def voice(self, segment: Segment) -> Floats:
        """The segment's sound from its first speech to its last; empty if no one speaks."""
        return self.excerpt(*segment.voiced) if segment.speech else self.sound[:0]


def open_clip(
    clip: Clip, find_speech: FindSpeech, meter: Meter, decodings: Decodings | None = None
) -> OpenedClip:
    timeless = (Segment(0.0, 0.0, text=clip.text, speaker=clip.speaker),)
    if clip.path is None:
        if not clip.text:
            raise ClipError("the row has neither a path nor text")
        return OpenedClip(identify_text(clip.text, clip.context), timeless)
    decoded = (decodings or Decodings()).of(clip, find_speech, meter)
    with meter.timing("decode"):
        if isinstance(decoded, Decoded):
            return _of_recording(clip, decoded)
        if clip.is_stretch:
            raise ClipError("a still picture has no times; leave its `start` and `end` blank")
        identity = identify_still(decoded.pixels)
        return OpenedClip(identity, timeless, still=decoded, file=file_hash(clip.path))


def _of_recording(clip: Clip, decoded: Decoded) -> OpenedClip:
    recording, sound, speech = decoded.recording, decoded.sound, decoded.speech
    start, end = bounds_of(clip, recording.duration)
    (cues, subtitles), complete = decoded.captions(clip), True
    if is_part := (start, end) != (0.0, round(recording.duration, 3)):
        cues, complete = cues_within(cues, speech, start, end)
        speech = speech_within(speech, start, end)
        identity = Identity(content=digest(decoded.file, str((start, end))))
    else:
        identity = identify_media(recording, sound)
    cues = _with_one_spelling(cues, clip.speaker)
    opened = OpenedClip(
        identity, (), recording, sound, None, decoded.file, speech, (*cues,), subtitles, start, end
    )
    if opened.is_long:
        return opened
    text = clip.text or (" ".join(cue.text for cue in cues) if complete else "") or None
    named = {cue.speaker for cue in cues}
    speaker = clip.speaker or (named.pop() if len(named) == 1 else None)
    # The words vouch for speech that the detector missed, such as a shout or whisper.
    speech = speech or (_loud_part(sound, start, end) if text else ())
    segment = Segment(start, end, speech, start, text, speaker)
    if is_part:
        identity = next(opened.identities(segment))
    return replace(opened, identity=identity, segments=(segment,), speech=speech)


def _loud_part(sound: Sound, start: float, end: float) -> tuple[Stretch, ...]:
    if not is_audible(samples := excerpt(sound, start, end)):
        return ()
    loud = librosa.effects.trim(samples, top_db=25)[1] + round(start * RATE)
    first, last = (loud // 16 / (RATE // 16)).tolist()
    return ((first, last),) if last > first else ()


def _with_one_spelling(cues: Sequence[Cue], given: str | None) -> list[Cue]:
    """Of each speaker's name: the manifest's, or else the first."""
    spellings = {speaker_key(given): given}
    return [
        replace(cue, speaker=spellings.setdefault(speaker_key(cue.speaker), cue.speaker))
        for cue in cues
    ]

"""A clip opened for reading: its sound, its identity and its segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import librosa
import numpy as np

from cueboard.cost import Meter
from cueboard.errors import ClipError
from cueboard.media.captions import captions_of
from cueboard.media.clip import Clip
from cueboard.media.container import Recording, probe
from cueboard.media.frames import Frame, sample_frames
from cueboard.media.identity import (
    Identity,
    decoded_hash,
    file_hash,
    identify_media,
    identify_still,
    identify_text,
)
from cueboard.media.observations import MediaHashes
from cueboard.media.segments import LONGEST_SEGMENT, MARGIN, Segment, Stretch
from cueboard.media.sound import RATE, Sound, excerpt, read_sound
from cueboard.media.still import read_still
from cueboard.media.subtitled import fitting
from cueboard.media.subtitles import Cue
from cueboard.records import Floats


@dataclass(frozen=True)
class Source:
    identity: Identity
    segments: tuple[Segment, ...]
    """A long recording has none until `SignalReader` has planned them."""
    recording: Recording | None = None
    sound: Sound = field(default_factory=lambda: np.zeros(0, np.float32))
    still: Frame | None = None
    file: str | None = None
    """A hash of the file's bytes; None for a row of text."""
    speech: tuple[Stretch, ...] = ()
    cues: tuple[Cue, ...] = ()
    subtitles: str | None = None
    """The name of the file that the cues are from."""

    @property
    def is_long(self) -> bool:
        return self.recording is not None and self.recording.duration > LONGEST_SEGMENT

    def frames(self, segment: Segment, *, glimpses: bool = False) -> list[Frame]:
        if self.still:
            return [self.still]
        if self.recording is None:
            return []
        return sample_frames(self.recording, segment.start, segment.end, glimpses=glimpses)

    def hashes(self, segment: Segment, frames: Sequence[Frame]) -> MediaHashes | None:
        if self.file is None:
            return None
        sound = excerpt(self.sound, segment.start, segment.end)
        return MediaHashes(file=self.file, decoded=decoded_hash(sound, frames))

    def voice(self, segment: Segment) -> Floats:
        """The segment's sound from its first speech to its last; empty if no one speaks."""
        if not segment.speech:
            return self.sound[:0]
        start = max(segment.start, segment.speech[0][0] - MARGIN)
        return excerpt(self.sound, start, min(segment.end, segment.speech[-1][1] + MARGIN))


def open_source(clip: Clip, find_speech: Callable[[Sound], list[Stretch]], meter: Meter) -> Source:
    timeless = (Segment(0.0, 0.0, text=clip.text, speaker=clip.speaker),)
    if clip.path is None:
        if not clip.text:
            raise ClipError("the row has neither a path nor text")
        return Source(identify_text(clip.text, clip.context), timeless)
    with meter.timing("decode"):
        if still := read_still(clip.path):
            identity = identify_still(still.pixels)
            return Source(identity, timeless, still=still, file=file_hash(clip.path))
        recording = probe(clip.path)
        given, subtitles = captions_of(clip, recording)
        sound = read_sound(recording)
        identity, file = identify_media(recording, sound), file_hash(clip.path)
    with meter.timing("speech"):
        speech = find_speech(sound)
    cues, segments = tuple(fitting(given, recording.duration, speech, subtitles or "")), []
    if recording.duration <= LONGEST_SEGMENT:
        text = clip.text or " ".join(cue.text for cue in cues) or None
        if text and sound.size and not speech:
            # The words vouch for speech that the detector missed, such as a shout or whisper.
            loud = librosa.effects.trim(sound[:], top_db=25)[1]
            start, end = (loud // 16 / (RATE // 16)).tolist()
            speech = [(start, end)] if end > start else []
        named = {cue.speaker for cue in cues}
        speaker = clip.speaker or (named.pop() if len(named) == 1 else None)
        segments = [Segment(0.0, round(recording.duration, 3), tuple(speech), 0.0, text, speaker)]
    return Source(
        identity, tuple(segments), recording, sound, None, file, tuple(speech), cues, subtitles
    )

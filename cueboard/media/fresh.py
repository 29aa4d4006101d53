"""A segment's signals, worked out afresh from its media by the run's own detector and rules."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from cueboard.core.cost import Meter
from cueboard.media.alignment import WordTimes
from cueboard.media.face_actions import Readings, readings_of
from cueboard.media.face_crop import Square
from cueboard.media.frames import Frame
from cueboard.media.observations import Box, MediaHashes, Prosody, Shot, is_same_place
from cueboard.media.opened import OpenedClip
from cueboard.media.segments import Segment, Stretch
from cueboard.media.signals import SignalReader
from cueboard.media.stretches import speech_within

_SAME_START = 0.5  # seconds by which two searches for speech may differ


class FreshSignals:
    """Of a stored answer it takes where its speech and frames lie, not what is in them."""

    def __init__(
        self,
        reader: SignalReader,
        opened: OpenedClip,
        times: tuple[float | None, float | None],
        hashes: MediaHashes | None,
        spoken: Sequence[Stretch] = (),
        shots: Sequence[Shot] = (),
    ) -> None:
        self._frame_times = [shot.time for shot in shots]
        self.opened, self._reader, self._hashes = opened, reader, hashes
        start, end = opened.start, opened.end
        if opened.is_long:
            start, end = max(start, times[0] or 0.0), min(end, times[1] or 0.0)
        found = opened.speech
        speech = found[bisect_left(found, (start,)) : bisect_left(found, (end,))]
        self.segment = Segment(start, end, speech)
        # Version 0.1.0 bounded faint speech otherwise, and other bounds may give other words.
        self._heard_in = Segment(start, end, speech_within(spoken, start, end) or speech)
        self._faces: dict[int, list[Box]] = {}

    @cached_property
    def _sampled(self) -> list[Frame]:
        return self._reader.frames(self.opened, self.segment)

    @cached_property
    def frames(self) -> list[Frame]:
        """Those that were sampled, then those in which an action is said to peak."""
        peaks = self._frame_times[len(self._sampled) :] if self._sampled else ()
        return [*self._sampled, *self.opened.frames_at(self.segment, peaks)]

    def faces(self, frame: int) -> list[Box]:
        if frame not in self._faces:
            self._faces[frame] = self._reader.faces.find(self.opened, self.frames[frame])
        return self._faces[frame]

    def is_found_otherwise(self, frame: int, box: Box) -> bool:
        """By its centre, as detectors draw their boxes differently."""
        faces = self._reader.faces.find_otherwise(self.frames[frame])
        return any(Square.of_box(face).is_in(box) for face in faces)

    def is_face(self, frame: int, box: Box) -> bool:
        """In that frame or in any other, as a face that is turned away passes only now and then."""
        return self._reader.faces.is_face(self.opened, self.frames[frame], box) or any(
            self._reader.faces.is_face(self.opened, other, face)
            for number, other in enumerate(self.frames)
            for face in self.faces(number)
            if is_same_place(box, face)
        )

    def readings(self, frame: int, box: Box) -> Readings:
        meter = self._reader.faces.meter
        if not (found := meter.measure(self.frames[frame], box)):
            return {}
        return readings_of(found.scores, meter.marks, still=self.opened.still is not None)

    def prosody(self, start: float, end: float) -> Prosody:
        return self._reader.prosody(self.opened, start, end)

    def pause_before(self, time: float) -> float:
        """Since the last speech that began earlier, or since the clip's start."""
        speech = self.opened.speech
        earlier = bisect_left(speech, (time - _SAME_START,))
        return max(0.0, time - (speech[earlier - 1][1] if earlier else self.opened.start))

    @cached_property
    def heard(self) -> str:
        return self._reader.hear(self.opened, self._heard_in, Meter()).text

    def word_times(self, transcript: str, *, heard: bool) -> WordTimes:
        own = self.segment
        # Subtitles may cut a stretch of speech between two segments.
        speech = speech_within(self.opened.speech, own.start, own.end)
        segment = replace(own, speech=speech, text=None if heard else transcript)
        return self._reader.word_times(self.opened, segment, transcript, Meter())

    @cached_property
    def decodes_alike(self) -> bool:
        """Another FFmpeg or processor may round otherwise, and then no hash can be compared."""
        return self.opened.hashes(self.segment, self._sampled) == self._hashes

"""A segment's signals, worked out afresh from its media by the run's own detector and rules."""

from bisect import bisect_left
from functools import cached_property

from cueboard.core.cost import Meter
from cueboard.media.frames import Frame
from cueboard.media.observations import Box
from cueboard.media.opened import OpenedClip
from cueboard.media.segments import Segment
from cueboard.media.signals import SignalReader
from cueboard.pipeline.prediction import Prediction


class Witness:
    """Of the stored answer it takes only where the segment lies, never what was found in it."""

    def __init__(self, reader: SignalReader, source: OpenedClip, answer: Prediction) -> None:
        self.source, self._reader, self._hashes = source, reader, answer.media
        start, end = source.start, source.end
        if source.is_long:
            start, end = max(start, answer.start or 0.0), min(end, answer.end or 0.0)
        found = source.speech
        speech = found[bisect_left(found, (start,)) : bisect_left(found, (end,))]
        self.segment = Segment(start, end, speech)
        self._faces: dict[int, list[Box]] = {}

    @cached_property
    def frames(self) -> list[Frame]:
        return self._reader.frames(self.source, self.segment)

    def faces(self, frame: int) -> list[Box]:
        if frame not in self._faces:
            self._faces[frame] = self._reader.faces(self.source, self.frames[frame])
        return self._faces[frame]

    @cached_property
    def heard(self) -> str:
        return self._reader.hear(self.source, self.segment, Meter())

    @cached_property
    def decodes_alike(self) -> bool:
        """Another FFmpeg or processor may round otherwise, and then no hash can be compared."""
        return self.source.hashes(self.segment, self.frames) == self._hashes

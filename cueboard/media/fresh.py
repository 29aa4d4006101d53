"""A segment's signals, worked out afresh from its media by the run's own detector and rules."""

from bisect import bisect_left
from functools import cached_property

from cueboard.core.cost import Meter
from cueboard.media.frames import Frame
from cueboard.media.observations import Box, MediaHashes, Prosody
from cueboard.media.opened import OpenedClip
from cueboard.media.prosody import measure_prosody
from cueboard.media.segments import Segment
from cueboard.media.signals import SignalReader


class FreshSignals:
    """Of a stored answer it takes only where the segment lies, never what was found in it."""

    def __init__(
        self,
        reader: SignalReader,
        opened: OpenedClip,
        times: tuple[float | None, float | None],
        hashes: MediaHashes | None,
    ) -> None:
        self.opened, self._reader, self._hashes = opened, reader, hashes
        start, end = opened.start, opened.end
        if opened.is_long:
            start, end = max(start, times[0] or 0.0), min(end, times[1] or 0.0)
        found = opened.speech
        speech = found[bisect_left(found, (start,)) : bisect_left(found, (end,))]
        self.segment = Segment(start, end, speech)
        self._faces: dict[int, list[Box]] = {}

    @cached_property
    def frames(self) -> list[Frame]:
        return self._reader.frames(self.opened, self.segment)

    def faces(self, frame: int) -> list[Box]:
        if frame not in self._faces:
            self._faces[frame] = self._reader.faces(self.opened, self.frames[frame])
        return self._faces[frame]

    def prosody(self, start: float, end: float) -> Prosody:
        return measure_prosody(self.opened.sound, start, end, start)

    @cached_property
    def heard(self) -> str:
        return self._reader.hear(self.opened, self.segment, Meter())

    @cached_property
    def decodes_alike(self) -> bool:
        """Another FFmpeg or processor may round otherwise, and then no hash can be compared."""
        return self.opened.hashes(self.segment, self.frames) == self._hashes

"""A segment as a user's own source sees it."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from cueboard.core.records import Floats, Modality, Picture
from cueboard.sources.board import Citation, QuoteCitation, SpanCitation
from cueboard.sources.visual import cite_frame

if TYPE_CHECKING:
    from cueboard.media.signals import Signals


class SegmentView:
    """What a user's source is given. The arrays are its own copies.

    It notes which signal was looked at, so that the source's claim cites that one.
    """

    def __init__(self, signals: Signals, without: Collection[Modality]) -> None:
        self._signals, self._hears = signals, "sound" not in without
        self._read: list[Citation] = []

    @cached_property
    def sound(self) -> Floats:
        """Mono at 16 kHz, with full scale at 1. Empty if the segment has none."""
        start, end = self._signals.segment.start, self._signals.segment.end
        samples = self._signals.opened.excerpt(start, end if self._hears else start).copy()
        self._read += [SpanCitation(start=start, end=end)] * bool(samples.size)
        return samples

    @cached_property
    def frames(self) -> list[Picture]:
        """Evenly spread, each as height x width x RGB."""
        frames = self._signals.frames
        self._read += [cite_frame(len(frames) // 2, self._signals)] * bool(frames)
        return [frame.pixels.copy() for frame in frames]

    @cached_property
    def faces(self) -> list[Picture]:
        """The face of the person who is read, from each of those frames that shows it."""
        signals = self._signals
        self._read += [cite_frame(shot.frame, signals) for shot in signals.face_shots(1)]
        return [signals.face(shot).copy() for shot in signals.shots if shot.chosen]

    @cached_property
    def transcript(self) -> str:
        words = self._signals.transcript
        self._read += [QuoteCitation(quote=words)] * bool(words)
        return words

    def citation(self) -> Citation | None:
        """Of the first signal that was looked at, or else of the first that there is."""
        if not self._read:
            _ = self.transcript or self.sound.size or self.frames
        return next(iter(self._read), None)

"""Cutting a stretch's frames out of a video, with no other frame among them.

A cut made without encoding keeps frames that others are decoded from, and only marks them as not
to be shown. A copy of its packets would bring those back.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from cueboard.core.errors import ClipError, FaultError
from cueboard.media.container import Recording, decoded, kept_open, opened
from cueboard.media.isolation import apart, apart_in_pieces, seconds_to_read

_SAME_TIME = 1e-4
_LONGEST_SIDE = 854
_TICK = Fraction(1, 90_000)
_RATE = 30  # only a hint, as each frame keeps its own time
_X264 = {"preset": "veryfast", "crf": "26", "g": "120"}
_SLOWEST_PIXELS_A_SECOND = 2e7


@dataclass(frozen=True)
class Cut:
    recording: Recording
    """Its `frame_times` are those of the stretch alone."""
    stream: int
    skipped: int
    """The frames before it."""
    codec: str
    pixel_format: str | None

    @property
    def begin(self) -> float:
        """Where to seek to; 0 for no seeking."""
        return float(self.recording.frame_times[0]) + _SAME_TIME if self.skipped else 0.0

    def holds(self, time: float) -> bool:
        first, last = self.recording.frame_times[[0, -1]]
        return bool(first - _SAME_TIME < time < last + _SAME_TIME)


def cut_out(recording: Recording, start: float, end: float) -> Cut | None:
    """None if it has no frames."""
    first, last = np.searchsorted(recording.frame_times, [start - _SAME_TIME, end - _SAME_TIME])
    if recording.video is None or first >= last:
        return None
    stretch = replace(recording, frame_times=recording.frame_times[first:last])
    return Cut(stretch, recording.video, int(first), *apart(_coding, stretch, int(first)))


def stands_alone(cut: Cut) -> bool:
    """Whether its packets follow one another from a key frame, with no other among them."""
    return apart(_stands_alone, cut, seconds=seconds_to_read(cut.recording.path))


def own_packets(container: InputContainer, cut: Cut) -> Iterator[Any]:
    """As many as it has frames, from its first on."""
    _seek(container, cut, cut.begin)
    packets = (one for one in container.demux(container.streams[cut.stream]) if one.size)
    from_first = dropwhile(lambda one: not _is_shown(one, cut), packets)
    return islice(from_first, len(cut.recording.frame_times))


def encode_anew(cut: Cut, start: float, target: Path) -> bool:
    """As H.264, on a clock that is 0 at `start`. False if its frames cannot be decoded."""
    # Decoding starts at a key frame, and the nearest may be the file's first.
    seconds = cut.skipped * cut.recording.pixels / _SLOWEST_PIXELS_A_SECOND
    seconds += seconds_to_read(cut.recording.path)
    try:
        return bool(sum(apart_in_pieces(_encode, cut, start, target.absolute(), seconds=seconds)))
    except FaultError:
        raise
    except ClipError:  # the run decoded only parts of it, which can still be shown
        return False


def _open(recording: Recording, *, seeking: bool) -> AbstractContextManager[InputContainer]:
    return (kept_open if seeking else opened)(recording.path)


def _coding(recording: Recording, skipped: int) -> tuple[str, str | None]:
    with _open(recording, seeking=bool(skipped)) as container:
        coding: Any = container.streams[recording.video or 0].codec_context
        return coding.codec.canonical_name, coding.pix_fmt


def _seek(container: InputContainer, cut: Cut, time: float) -> None:
    stream = container.streams[cut.stream]
    if time > 0 and stream.time_base:
        container.seek(int((time + cut.recording.origin) / stream.time_base), stream=stream)


def _is_shown(packet: Any, cut: Cut) -> bool:
    if packet.pts is None or packet.is_discard:
        return False
    return cut.holds(float(packet.pts * packet.time_base) - cut.recording.origin)


def _stands_alone(cut: Cut) -> bool:
    with _open(cut.recording, seeking=bool(cut.skipped)) as container:
        count = opening = 0
        for count, packet in enumerate(own_packets(container, cut), 1):
            if not _is_shown(packet, cut) or (count == 1 and not packet.is_keyframe):
                return False
            if count == 1:
                opening = packet.pts
            elif packet.pts < opening:  # it is decoded from frames before the key frame
                return False
    return count == len(cut.recording.frame_times)


def _frames(cut: Cut) -> Iterator[tuple[Any, float]]:
    """Each with its pixels' width over their height."""
    first, last = cut.recording.frame_times[[0, -1]] + cut.recording.origin
    # Transport streams seek to a packet, not a key frame, so the seek may need to start earlier.
    for begin in (cut.begin, max(0.0, cut.begin - 15), 0.0):
        with _open(cut.recording, seeking=begin > 0) as container:
            stream: Any = container.streams[cut.stream]
            if not stream.codec_context.is_open:
                stream.codec_context.thread_type = "AUTO"
            aspect = float(np.clip(float(stream.sample_aspect_ratio or 1), 0.25, 4))
            _seek(container, cut, begin)
            timed: Iterator[Any] = decoded(container, cut.stream)
            timed = (frame for frame in timed if frame.time is not None)
            opening = list(islice(timed, 1))
            if begin > 0 and not (opening and opening[0].time < first + _SAME_TIME):
                continue
            for frame in chain(opening, timed):
                if frame.time > last + _SAME_TIME:
                    break
                if frame.time > first - _SAME_TIME:
                    yield frame, aspect
            return


def _encode(cut: Cut, start: float, target: Path) -> Iterator[bool]:
    """It yields for each frame, to show that it has not hung."""
    scaler, stream, latest = VideoReformatter(), None, -1
    with av.open(str(target), "w") as copy:
        for frame, aspect in _frames(cut):
            stream = stream or _stream_for(copy, frame, aspect)
            ticks = max(0, round((frame.time - cut.recording.origin - start) / _TICK))
            if ticks > latest:
                size = stream.codec_context.width, stream.codec_context.height
                small = scaler.reformat(frame, *size, format="yuv420p", interpolation="AREA")
                small.pts, small.time_base, small.pict_type = ticks, _TICK, PictureType.NONE
                small.duration = round(
                    ((frame.duration or 0) * frame.time_base or 1 / _RATE) / _TICK
                )
                copy.mux(stream.encode(small))
                latest = ticks
            yield True
        if stream:
            copy.mux(stream.encode(None))


def _stream_for(copy: Any, frame: av.VideoFrame, aspect: float) -> Any:
    stream = copy.add_stream("libx264", rate=_RATE, options=_X264)
    width, coding = frame.width * aspect, stream.codec_context
    scale = max(1.0, max(width, frame.height) / _LONGEST_SIDE)
    coding.width, coding.height = (2 * max(1, round(n / scale / 2)) for n in (width, frame.height))
    coding.pix_fmt, coding.time_base = "yuv420p", _TICK
    for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
        setattr(coding, name, getattr(frame, name))
    stream.set_display_rotation(frame.rotation)
    return stream

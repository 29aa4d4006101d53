"""Evenly spread, upright frames with their true times."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from cueboard.core.errors import ClipError
from cueboard.core.records import Picture
from cueboard.media.container import Recording, decoded, kept_open, opened
from cueboard.media.isolation import apart_in_pieces

FRAME_COUNT = 8
LONGEST_SIDE = 1280  # larger frames are shrunk as they are decoded
_GLIMPSE_SIDE = 640
_GLIMPSE_STEP = 0.06  # seconds, at least; a syllable takes about three
_GLIMPSE_REACH = 0.5
_SAME_TIME = 1e-4
_SLOWEST_PIXELS_A_SECOND = 2e7


@dataclass(frozen=True)
class Frame:
    time: float
    pixels: Picture
    scale: float  # full-size pixels per pixel held
    glimpses: tuple[Frame, ...] = ()
    """Small grey frames from just before to just after it, which show what moves."""


def sample_frames(
    recording: Recording, start: float, end: float, *, glimpses: bool = False
) -> list[Frame]:
    """The frame nearest the middle of each of FRAME_COUNT equal parts of the stretch."""
    if not (times := _times(recording, start, end)).size:
        return []
    middles = np.linspace(times[0], times[-1], 2 * FRAME_COUNT + 1)[1::2]
    if not (frames := list(frames_at(recording, start, end, middles, glimpses=glimpses))):
        raise ClipError("none of its video frames can be decoded")
    return frames


def frames_at(
    recording: Recording, start: float, end: float, near: Iterable[float], *, glimpses: bool = False
) -> Iterator[Frame]:
    """The stretch's frames nearest those times, in order and one at a time."""
    times = _times(recording, start, end)
    wanted = sorted({float(times[np.abs(times - one).argmin()]) for one in near if times.size})
    if not wanted:
        return
    stretch = replace(recording, frame_times=times)
    # Decoding starts at a key frame, and the nearest may be the file's first.
    seconds = np.sum(recording.frame_times < end) * recording.pixels / _SLOWEST_PIXELS_A_SECOND
    # Transport streams seek to a packet, not a key frame, so the seek may need to start earlier.
    for lead in (0.0, 15.0, start):
        begin = max(0.0, start - lead)
        frames = apart_in_pieces(_decode, stretch, begin, wanted, glimpses, seconds=seconds)
        first = list(islice(frames, 1))
        if lead >= start or (first and first[0].time <= wanted[0] + 0.001):
            yield from chain(first, frames)
            return
        deque(frames, maxlen=0)  # a decoder that is left at work has to be started anew


def _times(recording: Recording, start: float, end: float) -> np.ndarray:
    first, last = np.searchsorted(recording.frame_times, [start, end])
    return recording.frame_times[first : first if recording.video is None else last]


def _decode(
    stretch: Recording, begin: float, wanted: list[float], glimpses: bool
) -> Iterator[Frame]:
    held: list[Frame] = []
    seen: list[Frame] = []
    large, small, waiting = VideoReformatter(), VideoReformatter(), wanted
    for frame, time, aspect in _timed(stretch, begin):
        if waiting and time >= waiting[0] - _SAME_TIME:
            held.append(_upright(large, frame, time, aspect, LONGEST_SIDE, "rgb24"))
            waiting = [later for later in waiting if later > time + _SAME_TIME]
            if not glimpses:
                yield held.pop()
        due = glimpses and time >= (
            seen[-1].time + _GLIMPSE_STEP if seen else stretch.frame_times[0]
        )
        if due and min(abs(time - one) for one in wanted) <= _GLIMPSE_REACH:
            seen.append(_upright(small, frame, time, aspect, _GLIMPSE_SIDE, "gray"))
        if not waiting and (not glimpses or time >= stretch.frame_times[-1] - _SAME_TIME):
            break
    owners = [np.argmin([abs(one.time - frame.time) for frame in held]) for one in seen if held]
    for number, owner in enumerate(held):
        low, high = np.searchsorted(owners, [number, number + 1])
        # Each also gets the glimpse before its own, so that no movement falls between two.
        yield replace(owner, glimpses=tuple(seen[max(0, low - 1) : high]))


def _timed(recording: Recording, begin: float) -> Iterator[tuple[av.VideoFrame, float, float]]:
    """Each frame with its time, and its pixels' width over their height."""
    with (kept_open if begin > 0 else opened)(recording.path) as container:
        stream = next(one for one in container.streams.video if one.index == recording.video)
        if not stream.codec_context.is_open:
            stream.codec_context.thread_type = "AUTO"
        aspect = float(np.clip(float(stream.sample_aspect_ratio or 1), 0.25, 4))
        if begin > 0 and stream.time_base:
            container.seek(int((begin + recording.origin) / stream.time_base), stream=stream)
        for frame in decoded(container, stream.index):
            if isinstance(frame, av.VideoFrame) and frame.time is not None:
                yield frame, frame.time - recording.origin, aspect


def _upright(
    scaler: VideoReformatter, frame: av.VideoFrame, time: float, aspect: float, side: int, form: str
) -> Frame:
    width = frame.width * aspect
    scale = max(1.0, max(width, frame.height) / side)
    pixels = scaler.reformat(
        frame,
        format=form,
        width=max(1, round(width / scale)),
        height=max(1, round(frame.height / scale)),
        interpolation="AREA",
    ).to_ndarray()
    turned = np.rot90(pixels, round(frame.rotation / 90))
    return Frame(round(time, 3), np.array(turned, np.uint8, order="C"), scale)

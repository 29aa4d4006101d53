"""Evenly spread, upright frames with their true times."""

from dataclasses import dataclass

import av
import numpy as np

from cueboard.errors import ClipError
from cueboard.media.container import Recording, decoded, opened
from cueboard.records import Picture

FRAME_COUNT = 8
LONGEST_SIDE = 1280  # larger frames are shrunk as they are decoded
_SAME_TIME = 1e-4


@dataclass(frozen=True)
class Frame:
    time: float
    pixels: Picture
    scale: float  # full-size pixels per pixel held


def sample_frames(recording: Recording, start: float, end: float) -> list[Frame]:
    """The frame nearest the middle of each of FRAME_COUNT equal parts of the stretch."""
    times = recording.frame_times
    times = times[np.searchsorted(times, start) : np.searchsorted(times, end)]
    if recording.video is None or not times.size:
        return []
    middles = np.linspace(times[0], times[-1], 2 * FRAME_COUNT + 1)[1::2]
    wanted = sorted({float(times[np.abs(times - middle).argmin()]) for middle in middles})
    # Transport streams seek to a packet, not a key frame, so the seek may need to start earlier.
    for lead in (0.0, 15.0, start):
        frames = _decode(recording, recording.video, max(0.0, start - lead), wanted)
        if lead >= start or (frames and frames[0].time <= wanted[0] + 0.001):
            break
    if not frames:
        raise ClipError("none of its video frames can be decoded")
    return frames


def _decode(recording: Recording, index: int, begin: float, wanted: list[float]) -> list[Frame]:
    frames: list[Frame] = []
    with opened(recording.path) as container:
        stream = next(video for video in container.streams.video if video.index == index)
        stream.thread_type = "AUTO"
        if begin > 0 and stream.time_base:
            container.seek(int((begin + recording.origin) / stream.time_base), stream=stream)
        for frame in decoded(container, index):
            if not isinstance(frame, av.VideoFrame) or frame.time is None:
                continue
            time = frame.time - recording.origin
            if time >= wanted[0] - _SAME_TIME:
                frames.append(_upright(frame, time))
                wanted = [later for later in wanted if later > time + _SAME_TIME]
                if not wanted:
                    break
    return frames


def _upright(frame: av.VideoFrame, time: float) -> Frame:
    scale = max(1.0, max(frame.width, frame.height) / LONGEST_SIDE)
    pixels = frame.to_ndarray(
        format="rgb24",
        width=max(1, round(frame.width / scale)),
        height=max(1, round(frame.height / scale)),
        interpolation="AREA",
    )
    turned = np.rot90(pixels, round(frame.rotation / 90))
    return Frame(round(time, 3), np.ascontiguousarray(turned, np.uint8), scale)

"""Copies of a stretch of a recording that a browser can play. Their clock starts with the stretch.

They carry none of the file's tags, which on a phone's video say where it was made.
"""

import heapq
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

from cueboard.media.container import Recording, opened, probe
from cueboard.media.cutting import Cut, cut_out, encode_anew, own_packets, stands_alone
from cueboard.media.sound import RATE, Sound

_WEBM, _MP4 = ("webm", "libopus"), ("mp4", "aac")
_CONTAINERS = {"h264": _MP4, "vp8": _WEBM, "vp9": _WEBM, "av1": _WEBM}
_PIXEL_FORMATS = ("yuv420p", "yuvj420p")
_BITS_A_SECOND = 40_000


def write_sound(sound: Sound, stem: Path, start: float = 0.0, end: float = math.inf) -> Path:
    with av.open(str(target := stem.with_suffix(".mp3")), "w") as container:
        stream = container.add_stream("libmp3lame", rate=RATE, layout="mono")
        for packet in _encoded(stream, sound, start, end):
            container.mux(packet)
    return target


def write_video(
    recording: Recording, sound: Sound, stem: Path, start: float = 0.0, end: float = math.inf
) -> Path | None:
    """None if the stretch has no frames, or browsers do not know their codec.

    The picture is copied if it decodes without any frame from outside, and else encoded anew.
    """
    if not ((cut := cut_out(recording, start, end)) and _container_for(cut)):
        return None
    if stands_alone(cut):
        return _with_sound(cut, recording.origin + start, sound, stem, start, end)
    picture = stem.with_name(f"{stem.name}-picture.mp4")
    try:
        anew = encode_anew(cut, start, picture) and cut_out(probe(picture), 0.0, math.inf)
        return _with_sound(anew, 0.0, sound, stem, start, end) if anew else None
    finally:
        picture.unlink(missing_ok=True)


def _container_for(cut: Cut) -> tuple[str, str] | None:
    """Its suffix, and the codec for its sound."""
    known = cut.pixel_format in _PIXEL_FORMATS
    return _CONTAINERS.get(cut.codec) if known else None


def _with_sound(
    cut: Cut, zero: float, sound: Sound, stem: Path, start: float, end: float
) -> Path | None:
    """`zero` is the time stamp of the picture at which the copy starts."""
    suffix, sound_codec = _container_for(cut) or _MP4
    target = stem.with_suffix(f".{suffix}")
    try:
        with opened(cut.recording.path) as original, av.open(str(target), "w") as copy:
            video = copy.add_stream_from_template(original.streams[cut.stream], opaque=True)
            tracks = [_shifted(own_packets(original, cut), zero, video)]
            if sound.size:
                audio = copy.add_stream(sound_codec, rate=RATE, layout="mono")
                tracks.append(_encoded(audio, sound, start, end))
            for packet in heapq.merge(*tracks, key=_when):
                copy.mux(packet)
    except av.FFmpegError, ValueError:  # such as time stamps that the container refuses
        target.unlink(missing_ok=True)
        return None
    return target


def _shifted(packets: Iterator[Any], zero: float, into: Any) -> Iterator[Any]:
    for packet in packets:
        shift = round(zero / packet.time_base)
        packet.pts -= shift
        packet.dts = None if packet.dts is None else packet.dts - shift
        packet.stream = into
        yield packet


def _encoded(stream: Any, sound: Sound, start: float, end: float) -> Iterator[Any]:
    stream.codec_context.bit_rate = _BITS_A_SECOND
    first, last = round(start * RATE), round(min(end * RATE, len(sound)))
    for position in range(first, last, RATE):
        samples = sound[position : min(position + RATE, last)][None]
        frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
        frame.sample_rate, frame.pts = RATE, position - first
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _when(packet: Any) -> float:
    return float((packet.pts if packet.dts is None else packet.dts) * packet.time_base)

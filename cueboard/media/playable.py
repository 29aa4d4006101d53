"""Copies of a recording that a browser can play, on the same clock as the citations.

They carry none of the file's tags, which on a phone's video say where it was made.
"""

import heapq
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from cueboard.media.container import Recording, opened
from cueboard.media.sound import RATE, Sound

_WEBM, _MP4 = ("webm", "libopus"), ("mp4", "aac")
_CONTAINERS = {"h264": _MP4, "vp8": _WEBM, "vp9": _WEBM, "av1": _WEBM}
_PIXEL_FORMATS = ("yuv420p", "yuvj420p")
_BITS_A_SECOND = 40_000


def write_sound(sound: Sound, stem: Path) -> Path:
    with av.open(str(target := stem.with_suffix(".mp3")), "w") as container:
        stream = container.add_stream("libmp3lame", rate=RATE, layout="mono")
        for packet in _encoded(stream, sound):
            container.mux(packet)
    return target


def write_video(recording: Recording, sound: Sound, stem: Path) -> Path | None:
    """The picture is copied, never encoded anew; None if browsers do not know its codec."""
    if recording.video is None:
        return None
    with opened(recording.path) as original:
        picture = next(one for one in original.streams.video if one.index == recording.video)
        codec = picture.codec_context
        if codec.codec.canonical_name not in _CONTAINERS or codec.pix_fmt not in _PIXEL_FORMATS:
            return None
        suffix, sound_codec = _CONTAINERS[codec.codec.canonical_name]
        target = stem.with_suffix(f".{suffix}")
        try:
            with av.open(str(target), "w") as copy:
                video = copy.add_stream_from_template(picture, opaque=True)
                tracks = [_copied(original, recording, video)]
                if sound.size:
                    audio = copy.add_stream(sound_codec, rate=RATE, layout="mono")
                    tracks.append(_encoded(audio, sound))
                for packet in heapq.merge(*tracks, key=_when):
                    copy.mux(packet)
        except (av.FFmpegError, ValueError):  # such as time stamps that the container refuses
            target.unlink(missing_ok=True)
            return None
    return target


def _copied(original: InputContainer, recording: Recording, into: Any) -> Iterator[Any]:
    for packet in original.demux(original.streams[recording.video or 0]):
        if not (packet.size and packet.time_base):
            continue
        if packet.pts is None:
            raise ValueError("the frames have no times")
        shift = round(recording.origin / packet.time_base)
        packet.pts -= shift
        packet.dts = None if packet.dts is None else packet.dts - shift
        packet.stream = into
        yield packet


def _encoded(stream: Any, sound: Sound) -> Iterator[Any]:
    stream.bit_rate = _BITS_A_SECOND
    for first in range(0, len(sound), RATE):
        samples = sound[first : first + RATE][None]
        frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
        frame.sample_rate, frame.pts = RATE, first
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _when(packet: Any) -> float:
    return float((packet.pts if packet.dts is None else packet.dts) * packet.time_base)

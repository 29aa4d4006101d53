"""Recordings made for tests, from the example or from other clips."""

from fractions import Fraction

import av
import cv2
import numpy as np
from scipy.signal import resample_poly
from support import example_sound, write_wave

from cueboard.media.container import probe
from cueboard.media.sound import RATE, read_sound


def remux(source, target, **options):
    with av.open(str(source)) as old, av.open(str(target), "w", options=options) as new:
        streams = {s.index: new.add_stream_from_template(s) for s in old.streams}
        for packet in old.demux():
            if packet.dts is not None:
                packet.stream = streams[packet.stream.index]
                new.mux(packet)
    return target


def talk(path, starts, seconds):
    """The example's first sentence at each of the times; its speech lasts from 0.2 to 1.7 s."""
    sound, said = np.zeros(seconds * RATE, np.float32), example_sound()[: round(1.8 * RATE)]
    for start in starts:
        sound[round(start * RATE) :][: len(said)] = said
    return write_wave(path, sound)


def encode(path, sound, codec="aac", rate=RATE, layout="mono", pictures=(), video=None):
    """`video` sets the stream's attributes. Only the last channel sounds."""
    with av.open(str(path), "w") as container:
        if len(pictures):
            settings = {"codec": "libx264", "pix_fmt": "yuv420p"} | (video or {})
            quiet = {"preset": "ultrafast"}
            if settings["codec"] == "libx265":
                quiet["x265-params"] = "log-level=none"
            moving = container.add_stream(settings.pop("codec"), rate=30, options=quiet)
            moving.codec_context.height, moving.codec_context.width = pictures[0].shape[:2]
            for name, value in settings.items():
                setattr(moving.codec_context, name, value)
        heard = container.add_stream(codec, rate=rate, layout=layout)
        channels = np.zeros((round(len(sound) * rate / RATE), av.AudioLayout(layout).nb_channels))
        channels[:, -1] = resample_poly(sound, rate, RATE)[: len(channels)]
        frame = av.AudioFrame.from_ndarray(channels.astype("f4").reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
        packets = [*heard.encode(frame), *heard.encode(None)]
        for picture in [*pictures, None] if len(pictures) else ():
            made = None if picture is None else av.VideoFrame.from_ndarray(picture)
            packets += moving.encode(made)
        container.mux(packets)
    return path


def pictures_of(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def side_by_side(path, sound_of, large, small, *, small_left=False):
    """Two lists of pictures, played together."""
    frames = []
    for number in range(min(len(large), len(small))):
        height, width = large[number].shape[:2]
        little = cv2.resize(small[number], (width * 2 // 3, height * 2 // 3))
        pair = [large[number], np.pad(little, ((height // 6,) * 2, (0, 0), (0, 0)))]
        frames.append(np.hstack(pair[::-1] if small_left else pair))
    return encode(path, read_sound(probe(sound_of)), pictures=frames)


def corrupted(data, rng):
    data, at = bytearray(data), int(rng.integers(len(data)))
    length = int(rng.integers(1, 4000))
    match rng.integers(7):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + length]
        case 2:
            data[at : at + length] = rng.bytes(length)
        case 3:
            data[at : at + length] = bytes(length)
        case 4:
            data[at:at] = data[rng.integers(len(data)) :][:length]
        case 5:
            for place in rng.integers(len(data), size=rng.integers(1, 200)):
                data[place] ^= 1 << rng.integers(8)
        case _:  # sizes and counts, in a header at either end
            for place in rng.integers(-1500, 1500, size=rng.integers(1, 6)) % (len(data) - 4):
                data[place : place + 4] = [b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff"][place % 2]
    return bytes(data)

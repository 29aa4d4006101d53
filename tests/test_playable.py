"""A playable copy holds the frames and sound that were read, and nothing else."""

import math
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from cueboard.media.container import probe
from cueboard.media.playable import write_sound, write_video
from cueboard.media.sound import RATE, read_sound

FPS, SECONDS = 10, 6
CODECS = {"mp4": ("libx264", "aac"), "ts": ("libx264", "aac"), "webm": ("libvpx-vp9", "libopus")}


def numbered(path, rotation=0):
    """Frame n is grey at 4n, with a key frame every 2 s. Second n sounds at 400(n + 1) Hz."""
    picture_codec, sound_codec = CODECS[path.suffix[1:]]
    options = {"g": "20", "keyint_min": "20", "crf": "10"}
    options |= {"x264-params": "scenecut=0:b-adapt=0"} if picture_codec == "libx264" else {}
    with av.open(str(path), "w") as container:
        video = container.add_stream(picture_codec, rate=FPS, options=options)
        video.codec_context.width, video.codec_context.height = 64, 32
        video.set_display_rotation(rotation)
        audio = container.add_stream(sound_codec, rate=RATE, layout="mono")
        for number in range(FPS * SECONDS):
            grey = np.full((32, 64, 3), 4 * number, np.uint8)
            container.mux(video.encode(av.VideoFrame.from_ndarray(grey)))
            times = np.arange(RATE // FPS) / RATE
            tone = np.sin(2 * np.pi * 400 * (number // FPS + 1) * times).astype("f4") / 2
            samples = av.AudioFrame.from_ndarray(tone[None], "fltp", "mono")
            samples.sample_rate, samples.pts = RATE, number * RATE // FPS
            samples.time_base = Fraction(1, RATE)
            container.mux(audio.encode(samples))
        container.mux([*video.encode(None), *audio.encode(None)])
    return path


def trimmed(source, target, start, end):
    """As a cut without encoding leaves it: with every packet, and an edit list that hides some."""
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        streams = [new.add_stream_from_template(one) for one in old.streams]
        for packet in (one for one in old.demux() if one.size):
            shift = round(start / packet.time_base)
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
            packet.stream = streams[packet.stream.index]
            new.mux(packet)
    data = bytearray(target.read_bytes())
    scale = struct.unpack_from(">I", data, (at := data.rindex(b"mvhd")) + 16)[0]
    length = round((end - start) * scale)
    struct.pack_into(">I", data, at + 20, length)
    while (at := data.find(b"elst", at + 1)) > 0:
        struct.pack_into(">I", data, at + 12, length)
    target.write_bytes(data)
    return target


def frames_in(path):
    """The numbers of all that a determined reader could get out of it."""
    options = {"ignore_editlist": "1"} if path.suffix == ".mp4" else {}
    with av.open(str(path), container_options=options) as container:
        return [
            round(one.to_ndarray(format="rgb24").mean() / 4) for one in container.decode(video=0)
        ]


def seconds_heard_in(path):
    options = {"ignore_editlist": "1"} if path.suffix == ".mp4" else {}
    with av.open(str(path), container_options=options) as container:
        frames = list(container.decode(audio=0))
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    levels = np.abs(np.fft.rfft(samples, 8 * frames[0].sample_rate))
    tones = levels[[8 * 400 * (second + 1) for second in range(SECONDS)]]
    return np.flatnonzero(tones > tones.max() / 10).tolist()


def packets_of(path):
    with av.open(str(path)) as container:
        return [bytes(packet) for packet in container.demux(video=0) if packet.size]


def copied(path, start=0.0, end=math.inf):
    recording, stem = probe(path), path.with_name("copy")
    sound = read_sound(recording)
    return write_video(recording, sound, stem, start, end), write_sound(sound, stem, start, end)


@pytest.mark.parametrize(("start", "end"), [(1, 6), (0, 3), (3, 5)])
def test_what_was_trimmed_away_is_not_copied(tmp_path, start, end):
    cut = trimmed(numbered(tmp_path / "whole.mp4"), tmp_path / "cut.mp4", start, end)
    assert (len(frames_in(cut)), len(seconds_heard_in(cut))) == (FPS * SECONDS, SECONDS)
    recording = probe(cut)
    video = write_video(recording, read_sound(recording), tmp_path / "copy")
    assert frames_in(video) == list(range(FPS * start, FPS * end))
    assert seconds_heard_in(video) == list(range(start, end))
    assert probe(video).frame_times == pytest.approx(recording.frame_times, abs=0.002)


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize(("start", "end"), [(3, 5), (2, 4), (0, 1), (5, 6)])
def test_a_stretch_holds_only_itself(tmp_path, suffix, start, end):
    path = numbered(tmp_path / f"whole.{suffix}")
    lag = probe(path).frame_times[0]  # where the sound starts first
    video, sound = copied(path, start + lag, end + lag)
    assert frames_in(video) == list(range(FPS * start, FPS * end))
    assert seconds_heard_in(video) == seconds_heard_in(sound) == list(range(start, end))
    assert probe(video).frame_times[0] + probe(video).origin == pytest.approx(0, abs=0.002)
    assert sorted(one.name for one in tmp_path.glob("copy*")) == sorted([video.name, sound.name])


@pytest.mark.parametrize("suffix", ["mp4", "webm"])
def test_packets_are_copied_where_that_shows_nothing_more(tmp_path, suffix):
    path = numbered(tmp_path / f"whole.{suffix}")
    lag = probe(path).frame_times[0]
    assert packets_of(copied(path)[0]) == packets_of(path)
    assert packets_of(copied(path, 2 + lag, 4 + lag)[0]) == packets_of(path)[20:40]


def test_a_picture_that_is_encoded_anew_keeps_its_turn_and_its_times(tmp_path):
    video, _ = copied(numbered(tmp_path / "whole.mp4", rotation=90), 0.55, 1)
    with av.open(str(video)) as container:
        shown = [(frame.rotation, round(frame.time, 3)) for frame in container.decode(video=0)]
    assert shown == [(90, 0.05), (90, 0.15), (90, 0.25), (90, 0.35)]

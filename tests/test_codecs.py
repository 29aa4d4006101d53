"""The formats that recorders and phones write."""

from fractions import Fraction

import av
import numpy as np
import pytest
from recordings import encode, pictures_of
from scipy.signal import correlate
from support import EXAMPLE, example_sound, write_wave

from cueboard.core.errors import ClipError
from cueboard.media.container import probe
from cueboard.media.detectors import Cascades
from cueboard.media.faces import find_faces
from cueboard.media.frames import sample_frames
from cueboard.media.sound import RATE, SoundFile, read_sound


@pytest.mark.parametrize(
    ("suffix", "codec", "rate", "layout"),
    [
        ("wav", "pcm_u8", 8000, "mono"),
        ("wav", "pcm_mulaw", 8000, "stereo"),
        ("wav", "pcm_s24le", 192_000, "5.1"),
        ("wav", "pcm_f32le", 12_345, "7.1"),
        ("mp3", "mp3", 32_000, "stereo"),  # at lower rates, FFmpeg writes a wrong delay
        ("mp3", "mp3", 44_100, "mono"),
        ("m4a", "aac", 48_000, "5.1"),
        ("m4a", "aac", 22_050, "7.1"),
        ("m4a", "alac", 88_200, "stereo"),
        ("flac", "flac", 96_000, "7.1"),
        ("opus", "libopus", 12_000, "stereo"),
    ],
)
def test_sound_keeps_its_level_and_its_time(tmp_path, suffix, codec, rate, layout):
    said = example_sound() / 2
    heard = read_sound(probe(encode(tmp_path / f"a.{suffix}", said, codec, rate, layout)))
    match = correlate(heard, said) / (said @ said)
    assert match.max() == pytest.approx(1, abs=0.12)
    assert abs(match.argmax() - len(said) + 1) < 0.01 * RATE


def test_a_long_recordings_sound_is_the_same_from_disk(tmp_path):
    said = np.resize(example_sound() / 2, 130 * RATE)
    heard = read_sound(probe(write_wave(tmp_path / "a.wav", said)))
    assert isinstance(heard, SoundFile)
    for part in (slice(None), slice(59 * RATE, 61 * RATE), slice(129 * RATE, 140 * RATE)):
        np.testing.assert_allclose(heard[part], said[part], atol=1e-4)


@pytest.mark.parametrize(
    ("squeeze", "video"),
    [
        (1, {"codec": "libx265"}),
        (1, {"codec": "libx265", "pix_fmt": "yuv420p10le", "color_trc": 18, "color_primaries": 9}),
        (2, {"sample_aspect_ratio": Fraction(2)}),
    ],
    ids=["hevc", "hdr", "wide pixels"],
)
def test_a_face_is_where_a_player_shows_it(tmp_path, squeeze, video):
    pictures = [np.ascontiguousarray(one[:, ::squeeze]) for one in pictures_of(EXAMPLE)[:1] * 8]
    path = encode(tmp_path / "a.mov", example_sound(), pictures=pictures, video=video)
    (box, *_), (true, *_) = (
        find_faces(Cascades(), sample_frames(probe(one), 0, 0.1)[0]) for one in (path, EXAMPLE)
    )
    assert box == pytest.approx(true, abs=10)


def test_a_silent_main_track_gives_way_to_the_next(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        tracks = [container.add_stream("pcm_s16le", rate=RATE, layout="mono") for _ in range(2)]
        for level, track in enumerate(tracks):
            frame = av.AudioFrame.from_ndarray(
                np.full((1, RATE), 8192 * level, "i2"), layout="mono"
            )
            frame.sample_rate, frame.pts = RATE, 0
            container.mux(track.encode(frame))
    assert read_sound(probe(tmp_path / "a.mkv")).max() == pytest.approx(0.25)


def test_what_is_past_a_limit_is_refused(tmp_path):
    huge = [np.zeros((5000, 8200, 3), np.uint8)]
    with pytest.raises(ClipError, match="limit of 40 megapixels"):
        probe(encode(tmp_path / "a.mkv", example_sound(), pictures=huge))
    with av.open(str(tmp_path / "b.mkv"), "w") as container:
        stream = container.add_stream("pcm_s16le", rate=RATE, layout="mono")
        for hour in range(10):
            frame = av.AudioFrame.from_ndarray(np.ones((1, 100), "i2"), layout="mono")
            frame.sample_rate, frame.pts = RATE, hour * 3600 * RATE
            container.mux(stream.encode(frame))
    with pytest.raises(ClipError, match="limit of 8 hours"):
        probe(tmp_path / "b.mkv")


@pytest.mark.parametrize(("suffix", "codec"), [("mkv", "flac"), ("mp4", "aac"), ("flac", "flac")])
def test_tags_need_not_be_utf_8(tmp_path, suffix, codec):
    path = encode(tmp_path / f"a.{suffix}", example_sound(), codec)
    data = path.read_bytes()
    assert b"Lavf" in data
    path.write_bytes(data.replace(b"Lavf", b"caf\xe9"))
    assert len(read_sound(probe(path))) == pytest.approx(len(example_sound()), abs=0.1 * RATE)

from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import remux
from support import EXAMPLE, example_sound, write_wave

from cueboard.core.clip import Clip
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError
from cueboard.media.activity import SpeechFinder
from cueboard.media.container import probe
from cueboard.media.detectors import open_detector
from cueboard.media.faces import find_faces
from cueboard.media.frames import sample_frames
from cueboard.media.identity import identify_media
from cueboard.media.opened import open_clip
from cueboard.media.prosody import measure_prosody
from cueboard.media.segments import LONGEST_SEGMENT, join_phrases, laid_out, phrases
from cueboard.media.sound import RATE, read_sound


@pytest.fixture(scope="module")
def opened():
    finder = SpeechFinder()
    return lambda path, text=None: open_clip(Clip("c", path, text), finder.find, Meter())


def counting_video(path, seconds):
    """Five frames a second, each as bright as its number."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=5, options={"g": "40", "crf": "8"})
        stream.codec_context.width, stream.codec_context.height = 64, 48
        for number in range(seconds * 5):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), number, np.uint8))
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
@pytest.mark.parametrize(("start", "end"), [(0, 10), (21, 33)])
def test_frames_are_spread_evenly_and_have_their_true_times(tmp_path, suffix, start, end):
    frames = sample_frames(probe(counting_video(tmp_path / f"v.{suffix}", 40)), start, end)
    times = [frame.time for frame in frames]
    assert times == pytest.approx(np.linspace(start, end, 17)[1::2], abs=0.3)
    assert [frame.pixels.mean() / 5 for frame in frames] == pytest.approx(times, abs=0.45)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
def test_frames_do_not_depend_on_where_the_file_was_read_before(tmp_path, suffix):
    recording = probe(counting_video(tmp_path / f"v.{suffix}", 40))
    first, *_, again = (sample_frames(recording, at, at + 7) for at in (9, 33, 2, 20, 9))
    assert [(f.time, f.pixels.sum()) for f in first] == [(f.time, f.pixels.sum()) for f in again]


@pytest.mark.parametrize(("pitch", "syllables"), [(95, 3), (220, 4), (380, 5)])
def test_prosody_of_a_known_sound(pitch, syllables):
    time = np.arange(2 * RATE) / RATE
    voice = sum(np.sin(2 * np.pi * pitch * k * time) / k for k in range(1, 12))
    voice *= np.sin(np.pi * syllables * time) ** 2
    sound = np.pad(0.05 * voice / voice.std(), RATE).astype(np.float32)
    prosody = measure_prosody(sound, 1.0, 3.0, 0.25)
    assert prosody.pitch_mean == pytest.approx(pitch, rel=0.03)
    assert prosody.pitch_variance < (0.03 * pitch) ** 2
    assert (prosody.energy, prosody.rate, prosody.pause_before) == (0.05, syllables, 0.75)


def test_a_mans_first_formant_is_not_taken_for_his_pitch(shared, opened):
    for emotion in ("DIS", "NEU"):
        source = opened(shared / f"data/video/clips/1001_DFA_{emotion}_XX.flv")
        assert 90 < measure_prosody(source.sound, *source.segments[0].speech[0], 0).pitch_mean < 200


@pytest.mark.parametrize("other", [0, 1, -1], ids=["one-sided", "doubled", "opposite"])
def test_stereo_keeps_the_voice_at_its_level(tmp_path, other):
    sound = example_sound() / 2
    heard = read_sound(probe(write_wave(tmp_path / "s.wav", other * sound, sound)))
    assert np.abs(heard) == pytest.approx(np.abs(sound), abs=1e-3)


@given(st.lists(st.tuples(st.floats(0.01, 40), st.floats(0.2, 28)), max_size=12), st.booleans())
def test_segments_hold_all_speech_and_never_overlap(gaps_and_lengths, video):
    edges = np.cumsum([0, *np.ravel(gaps_and_lengths)]).round(3).tolist()
    speech, duration = list(zip(edges[1::2], edges[2::2], strict=True)), edges[-1] + 31
    segments = laid_out(join_phrases(phrases(speech)), duration, video=video)
    assert [part for segment in segments for part in segment.speech] == speech
    assert all(0 < segment.end - segment.start <= LONGEST_SEGMENT for segment in segments)
    assert all(s.start <= a < b <= s.end for s in segments for a, b in s.speech)
    assert all(one.end <= other.start for one, other in pairwise(segments))
    if video:
        assert segments[-1].end == pytest.approx(duration, abs=1e-3)


def test_unreadable_files_give_their_cause(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video at all")
    whole = remux(EXAMPLE, tmp_path / "whole.mp4", movflags="faststart").read_bytes()
    (tmp_path / "half.mp4").write_bytes(whole[: len(whole) // 2])
    causes = {
        "empty": "is empty",
        "text": "not a recording",
        "half": "cut short",
        "gone": "not exist",
    }
    for name, cause in causes.items():
        with pytest.raises(ClipError, match=cause):
            probe(tmp_path / f"{name}.mp4")


def encoded(path, codec, seconds):
    sound = np.resize(example_sound(), (1, seconds * RATE))
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(sound, format="fltp", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize(("suffix", "codec"), [("ts", "aac"), ("ogg", "libopus"), ("mp3", "mp3")])
def test_joined_files_are_read_whole_or_refused(tmp_path, suffix, codec):
    part = encoded(tmp_path / f"part.{suffix}", codec, 4).read_bytes()
    (tmp_path / "joined").write_bytes(part + part)
    try:
        assert len(read_sound(probe(tmp_path / "joined"))) / RATE == pytest.approx(8, abs=0.4)
    except ClipError as error:
        assert "joined end to end" in str(error)


def test_a_glitch_does_not_cost_the_recording(tmp_path):
    data = bytearray(encoded(tmp_path / "a.mp3", "mp3", 20).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 400] = bytes(range(200)) * 2
    (tmp_path / "a.mp3").write_bytes(data)
    assert len(read_sound(probe(tmp_path / "a.mp3"))) / RATE == pytest.approx(20, abs=0.4)


def test_a_clip_is_the_same_in_another_container_but_not_backwards(tmp_path):
    def identity(path):
        return identify_media(probe(path), read_sound(probe(path)))

    sound = example_sound()
    assert identity(EXAMPLE).same_clip(identity(remux(EXAMPLE, tmp_path / "a.mkv")))
    assert identity(EXAMPLE).same_clip(identity(write_wave(tmp_path / "b.wav", sound / 2)))
    assert not identity(EXAMPLE).same_clip(identity(write_wave(tmp_path / "c.wav", sound[::-1])))


@pytest.mark.parametrize("detector", ["cascades", "models/yunet_n_640_640.onnx"])
def test_boxes_are_in_the_upright_full_size_frame(shared, detector):
    found = open_detector(detector if detector == "cascades" else str(shared / detector))

    def faces(name):
        frame = sample_frames(probe(shared / "awkward" / name), 0, 30)[0]
        return find_faces(found, frame), frame.pixels.shape[1] * frame.scale

    assert faces("phone-rotated.mp4")[0][0] == pytest.approx(faces("plain.mp4")[0][0], abs=8)
    ((x, _, width, _), *_), full_width = faces("uhd.mp4")
    assert full_width > 2000
    assert (x + width / 2) / full_width == pytest.approx(0.47, abs=0.06)
    assert faces("no-face.mp4")[0] == []

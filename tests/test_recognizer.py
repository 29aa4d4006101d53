"""`Recognizer`: the answers of `run`, with no run folder."""

import gc
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.signal import resample_poly
from support import EXAMPLE, example_sound, text_rows, voices, write_wave

import cueboard
from cueboard.core.errors import ClipError
from cueboard.formats import wave
from cueboard.media.container import probe
from cueboard.media.sound import read_sound

SAID = "I am so happy today."


@pytest.fixture(scope="module")
def recognizer():
    with cueboard.Recognizer(method="quick") as loaded:
        yield loaded


def bare(answer):
    return answer.model_dump(exclude={"name", "cost"})


@pytest.mark.integration
def test_it_answers_as_run_does_and_writes_nothing(recognizer, tmp_path, monkeypatch):
    stored = cueboard.run([text_rows(tmp_path, SAID), EXAMPLE], tmp_path / "run", method="quick")
    (empty := tmp_path / "empty").mkdir()
    monkeypatch.chdir(empty)
    answers = recognizer.predict(text=SAID), recognizer.predict(str(EXAMPLE))
    assert list(map(bare, answers)) == list(map(bare, stored))
    assert not list(empty.iterdir())


@pytest.mark.integration
def test_an_array_is_read_as_its_file_would_be(recognizer, tmp_path):
    sound = example_sound()
    file = recognizer.predict(write_wave(tmp_path / "a.wav", sound))
    array = recognizer.predict(sound=(sound * 32767).astype("int16"), rate=16_000)
    assert (array.votes, array.transcript, array.path) == (file.votes, file.transcript, None)
    finer = resample_poly(sound, 3, 1).astype(np.float64)
    for stereo in (np.stack([finer, finer]), np.column_stack([finer, finer]).tolist()):
        other = recognizer.predict(sound=stereo, rate=48_000, text=file.transcript)
        assert (other.labels[0], other.end) == (file.labels[0], pytest.approx(file.end, abs=0.01))


@pytest.mark.integration
def test_a_long_recording_gets_its_timeline_and_subtitles_are_found(recognizer, tmp_path):
    assert len(recognizer.predict(voices(tmp_path / "long.wav", [1, 35], 40)).timeline) == 2
    long = recognizer.predict(sound=read_sound(probe(tmp_path / "long.wav"))[:], rate=16_000)
    assert [one.path for one in (long, *long.timeline)] == [None] * 3
    (tmp_path / "a.srt").write_text("1\n00:00:00,000 --> 00:00:03,000\nOther words.\n")
    assert recognizer.predict(shutil.copy(EXAMPLE, tmp_path / "a.mp4")).transcript == "Other words."


@pytest.mark.integration
def test_bad_input_is_named_and_it_goes_on(recognizer, tmp_path):
    (damaged := tmp_path / "damaged.mp4").write_bytes(b"not a video")
    for given, cause in [
        ({}, "give a `path`"),
        ({"text": " "}, "give a `path`"),
        ({"text": ["a"]}, "one string"),
        ({"path": tmp_path / "none.wav"}, "none.wav: no such recording"),
        ({"path": damaged}, "damaged.mp4: "),
        ({"path": EXAMPLE, "sound": [0.0], "rate": 8000}, "not both"),
        ({"sound": [0.0]}, "go together"),
        ({"path": np.zeros(3)}, "give an array as `sound=`"),
        ({"path": "A long sentence. " * 50}, "no such recording"),
        ({"sound": np.zeros(16_000), "rate": 16_000}, "nothing to read"),
    ]:
        with pytest.raises(cueboard.CueboardError, match=cause):
            recognizer.predict(**given)
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: recognizer.predict(text=SAID).labels[0], range(8)))
    assert answers == ["happy"] * 8


@pytest.mark.integration
def test_it_loads_once_and_is_closed_by_its_block(server):
    with cueboard.Recognizer(server=server.url, index="none") as recognizer:
        loaded = weakref.ref(recognizer._recognizer)
        first, second = (recognizer.predict(text=text) for text in (SAID, "Go away."))
    gc.collect()
    assert loaded() is None
    assert ("bias" in first.cost, "bias" in second.cost) == (True, False)
    with pytest.raises(cueboard.CueboardError, match="Recognizer is closed"):
        recognizer.predict(text=SAID)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ray": "auto"}, "use `run`"),
        ({"speaker_baseline": True}, "use `run`"),
        ({"metod": "quick"}, "unknown key 'metod'"),
        ({"roles": {"visul": "m"}}, "roles: unknown key 'visul'"),
        ({"encoders": {"vioce": "m"}}, "encoders: unknown key 'vioce'"),
    ],
)
def test_a_setting_that_it_cannot_honour_is_refused(options, cause):
    with pytest.raises(cueboard.SetupError, match=cause):
        cueboard.Recognizer(**options)


@pytest.mark.parametrize(
    ("sound", "rate", "cause"),
    [
        ([], 16_000, "shape"),
        (0.5, 16_000, "shape"),
        (np.zeros((100, 100)), 16_000, "shape"),
        (np.zeros((2, 2, 100)), 16_000, "shape"),
        ([1, 2, 3], 16_000, "int64"),
        ([[0.1], [0.1, 0.2]], 16_000, "not an array"),
        ([0.1, np.nan], 16_000, "not finite"),
        ([0.1, 9000.0], 16_000, "full scale at 1"),
        ([0.1], 16, "`rate` is 16"),
        ([0.1], "16000", "`rate` is '16000'"),
    ],
)
def test_an_array_that_is_no_sound_is_refused(sound, rate, cause, tmp_path):
    with pytest.raises(ClipError, match=cause):
        wave.write_wave(tmp_path / "a.wav", sound, rate)

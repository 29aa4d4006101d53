"""Voice cues, on sounds whose pitch, effort and stress are known."""

import re

import librosa
import numpy as np
import pytest

import cueboard
from cueboard.media.activity import SpeechFinder
from cueboard.media.alignment import Word
from cueboard.media.delivery import measure_delivery
from cueboard.media.observations import Delivery, Usual
from cueboard.media.prosody import measure_prosody, pitch_track
from cueboard.media.segments import Segment
from cueboard.media.sound import RATE
from cueboard.media.usual import samples_by_speaker, usual_of
from cueboard.sources.manner import marked, stressed, written_pace
from cueboard.sources.refuted_manner import refuted_manner
from tests.support import example_sound, write_manifest, write_wave

SECONDS = 2
TIME = np.arange(SECONDS * RATE) / RATE
WORD = (TIME > 1.0) & (TIME < 1.25)
MELODY = 2 * np.sin(2 * np.pi * TIME)


def voice(hertz=120, semitones=MELODY, tilt=1.5, syllables=4, gain=0.05):
    phase = 2 * np.pi * np.cumsum(hertz * 2 ** (semitones / 12) * np.ones_like(TIME)) / RATE
    sound = sum(np.sin(k * phase) / k**tilt for k in range(1, 16))
    return (gain * sound * (0.4 + np.sin(np.pi * syllables * TIME) ** 2)).astype(np.float32)


def heard(**how):
    return measure_prosody(voice(**how), 0, SECONDS, 0)


def told(usual=None, written=None, pause=0, **how):
    return dict(marked(heard(**how).delivery, usual, written, pause))


@pytest.fixture(scope="module")
def usual():
    return usual_of([heard().delivery] * 3)


@pytest.mark.parametrize(
    ("how", "names"),
    [
        ({}, []),
        ({"hertz": 260}, []),
        ({"tilt": 0.5}, []),
        ({"semitones": 0}, ["flat_pitch"]),
        ({"semitones": 7 * np.cos(2 * np.pi * TIME + 1.2)}, ["wide_pitch"]),
        ({"semitones": np.interp(TIME, [1.6, 2], [0, 7])}, ["rising"]),
        ({"semitones": np.interp(TIME, [1.6, 2], [0, -7])}, ["falling"]),
        ({"syllables": 6, "written": 6}, ["fast"]),
        ({"syllables": 2.5, "written": 3}, ["slow"]),
        ({"syllables": 6, "written": 3}, []),
        ({"syllables": 6}, []),
        ({"pause": 1.5}, ["after_pause"]),
    ],
)
def test_without_a_reference_only_what_needs_none_is_told(how, names):
    assert list(told(**how)) == names


def test_pitch_and_effort_are_told_against_the_usual(usual):
    assert told(usual) == {}
    assert (
        told(usual, hertz=160)["high_pitch"] == "the pitch is 5 semitones above the speaker's usual"
    )
    assert "4 semitones below" in told(usual, hertz=95)["low_pitch"]
    assert [*told(usual, tilt=0.5, hertz=130), *told(usual, tilt=2.5, hertz=112)] == [
        "forceful",
        "soft",
    ]
    assert told(usual, tilt=0.5, hertz=112) == {}


@pytest.mark.integration
@pytest.mark.parametrize("gain", [10**-1.5, 10**0.75])
def test_gain_moves_neither_the_speech_found_nor_its_delivery(gain):
    sound, finder = example_sound() / 8, SpeechFinder()
    found = finder.find(sound)
    assert finder.find(sound * gain) == found != []
    one, other = (measure_prosody(s, *found[0], 0).delivery for s in (sound, sound * gain))
    assert one == other != Delivery()


@pytest.mark.parametrize("slip", [0.5, 2])
def test_a_pitch_an_octave_off_is_not_believed(slip):
    noise = np.random.default_rng(0).normal(0, 1e-3, len(TIME)).astype(np.float32)
    track = pitch_track(sound := voice(hertz=200) + noise)
    assert measure_delivery(sound, track, 0).pitch == pytest.approx(200, rel=0.03)
    assert measure_delivery(sound, track * slip, 0).pitch is None


@pytest.mark.parametrize("sound", [np.zeros(RATE), np.ones(100), np.ones(2 * RATE)])
def test_what_is_no_voice_has_no_pitch(sound):
    assert measure_prosody(sound.astype(np.float32), 0, 2, 0).delivery.pitch is None


def test_the_stressed_word_is_named_only_if_it_holds_the_stress():
    assert heard().delivery.stress is None
    stress = heard(semitones=5 * WORD, gain=0.05 * (1 + 1.5 * WORD)).delivery.stress
    words = [Word("I", 0, 0, 1), Word("never", 2, 1, 1.3), Word("did", 8, 1.3, 2)]
    assert dict(stressed(stress, words, "I never, did.")) == {
        "stressed_word": 'the word "never" is stressed'
    }
    assert not dict(stressed(stress, [Word("I", 0, 0, 1.12), Word("did", 2, 1.12, 2)], "I did"))
    assert not dict(stressed(stress, [Word("बह", 0, 0, 2)], "बहुत"))


def test_the_usual_is_a_median_of_the_speakers_own_sample():
    said = [
        Segment(n, n + 1, ((n, n + 1),), speaker=("Ann", "ANN:", None)[n % 3]) for n in range(900)
    ]
    ((speaker, sample),) = samples_by_speaker(said).items()
    assert (speaker, len(sample), sample[-1][0] > 850) == ("ann", 32, True)
    deliveries = [Delivery(pitch=pitch, effort=0) for pitch in (100, 110, 400)]
    assert usual_of(deliveries) == Usual(pitch=110, effort=0)
    assert usual_of([*deliveries[:2], Delivery()]) is None


@pytest.mark.parametrize(
    ("words", "syllables"),
    [
        ("The surface is slick.", 5),
        ("Él está aquí", 5),
        ("At 11", None),
        ("你好", None),
        ("", None),
    ],
)
def test_syllables_by_the_spelling(words, syllables):
    assert written_pace(words, [(0, 1)]) == syllables


@pytest.mark.parametrize(
    ("said", "how", "false"),
    [
        ("the voice is loud", {"tilt": 2.5, "gain": 0.01}, True),
        ("the voice is loud", {"tilt": 2.5, "gain": 0.3}, False),
        ("the voice is loud", {"tilt": 0, "gain": 0.002}, False),
        ("the voice is quiet", {"tilt": 0}, True),
        ("the voice is quiet", {"tilt": 0, "gain": 0.002}, False),
        ("the voice is high-pitched", {}, True),
        ("the voice is high-pitched", {"hertz": 300}, False),
        ("the voice is monotone", {"semitones": 3 * MELODY}, True),
        ("the voice is monotone", {"semitones": 0}, False),
        ("the speaker talks quickly", {"syllables": 2.5}, True),
        ("the speaker talks quickly", {"syllables": 6, "semitones": 0}, False),
    ],
)
def test_free_text_is_refuted_only_if_false_on_every_reading(said, how, false):
    refuted = refuted_manner(heard(**how), None, None, 0)
    assert any(one.statements and re.search(one.wording, said) for one in refuted) == false


def test_a_name_is_refuted_unless_it_is_measured(usual):
    high = heard(hertz=160)
    with_usual, without = ({r.name for r in refuted_manner(high, u, 4, 0)} for u in (usual, None))
    assert "high_pitch" in without - with_usual
    assert {"low_pitch", "after_pause", "wide_pitch", "flat_pitch"} <= with_usual


@pytest.mark.integration
def test_a_long_recording_is_its_own_reference_and_is_tracked_once(tmp_path, monkeypatch):
    said = np.pad(example_sound()[: round(1.8 * RATE)] / 2, (0, 3 * RATE))
    raised = librosa.effects.pitch_shift(said, sr=RATE, n_steps=5, n_fft=512)
    write_wave(tmp_path / "talk.wav", np.concatenate([*[said] * 6, raised]))
    write_wave(tmp_path / "alone.wav", raised)
    rows = [{"path": f"{name}.wav", "speaker": "Ann"} for name in ("talk", "alone")]
    tracked = []
    monkeypatch.setattr(
        "cueboard.media.prosody.pitch_track", lambda s: tracked.append(1) or pitch_track(s)
    )
    options = {"method": "quick", "index": "none", "without": ["words"]}
    run = cueboard.run(write_manifest(tmp_path / "m.csv", rows), tmp_path / "run", **options)
    talk, alone = run.predictions
    assert ["high_pitch" in one.board[0].manner for one in talk.answers] == [False] * 6 + [True]
    assert "5 semitones above" in talk.answers[-1].board[0].cue
    assert (alone.board[0].prosody.usual, len(tracked)) == (None, 8)

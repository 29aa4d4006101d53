"""Which inputs are the same clip."""

import numpy as np
import pytest
from recordings import encode
from support import example_sound, read_rows, write_wave

from cueboard.index.entry import Entry
from cueboard.index.learn import learn
from cueboard.index.search import Index
from cueboard.media.container import probe
from cueboard.media.identity import identify_media
from cueboard.media.sound import RATE, read_sound

CODECS = {"mp3": ("libmp3lame", 22_050), "aac": ("aac", 44_100), "wav": ("pcm_mulaw", 8_000)}


def identity(path):
    return identify_media(recording := probe(path), read_sound(recording))


def jingle(seconds):
    times = np.arange(seconds * RATE) / RATE
    return (0.7 * np.sin(2 * np.pi * 440 * times) * np.abs(np.sin(5 * times))).astype(np.float32)


def index_of(identities):
    entries = [Entry(name=str(n), labels=(), identity=one) for n, one in enumerate(identities)]
    return Index(learn(sorted(entries, key=lambda one: one.identity.content), {}, {}, lambda _: 1))


def copies(index, wanted):
    return [index.entry(number).name for number in index.copies_of([wanted])[0].tolist()]


def as_the_release_stored(own):
    return own.model_copy(update={"outline": ""})


@pytest.mark.parametrize(
    "opening",
    [jingle(3), jingle(7), jingle(70), np.zeros(7 * RATE)],
    ids=["short jingle", "jingle", "long jingle", "silence"],
)
def test_other_speech_after_the_same_opening_is_another_clip(tmp_path, opening):
    speech = example_sound()[: 2 * RATE] / 5
    sound = np.r_[opening, speech]
    own = identity(write_wave(tmp_path / "own.wav", sound))
    other = identity(write_wave(tmp_path / "other.wav", np.r_[opening, np.roll(speech, RATE // 2)]))
    copy = identity(encode(tmp_path / "copy.mp3", sound / 2, "libmp3lame"))
    assert (own.same_clip(other), other.same_clip(copy), own.same_clip(copy)) == (
        False,
        False,
        True,
    )
    assert copies(index_of([own, other]), copy) == ["0"]


def test_a_copy_is_found_among_many_clips_that_open_alike(shared, tmp_path):
    rows = read_rows(shared / "data/crema-d/dev.csv")[:60]
    sounds = [np.r_[jingle(7), read_sound(probe(row["path"]))[:24_000]] for row in rows]
    index = index_of([identity(write_wave(tmp_path / "a.wav", sound)) for sound in sounds])
    for number in range(0, 60, 10):
        copy = encode(tmp_path / "copy.aac", sounds[number], rate=44_100)
        assert copies(index, identity(copy)) == [str(number)]


@pytest.mark.parametrize("suffix", CODECS)
def test_an_actors_takes_differ_and_their_re_encodings_do_not(shared, tmp_path, suffix):
    paths = sorted(row["path"] for row in read_rows(shared / "data/crema-d/dev.csv"))[:40]
    index = index_of(list(map(identity, paths)))
    for number in range(0, 40, 5):
        copy = encode(tmp_path / f"a.{suffix}", read_sound(probe(paths[number])), *CODECS[suffix])
        assert copies(index, identity(copy)) == [str(number)]


def test_an_entry_without_an_outline_is_still_told_from_its_copies_and_its_lookalikes(tmp_path):
    speech = example_sound()[: 2 * RATE]
    own = identity(write_wave(tmp_path / "own.wav", np.r_[jingle(7), speech]))
    other = identity(write_wave(tmp_path / "other.wav", np.r_[jingle(7), speech[::-1]]))
    copy = identity(encode(tmp_path / "copy.mp3", np.r_[jingle(7), speech], "libmp3lame"))
    index = index_of([as_the_release_stored(own)])
    assert [copies(index, one) for one in (own, copy, other)] == [["0"], ["0"], []]


def test_videos_without_sound_that_differ_late_are_different_clips(tmp_path):
    def video(name, last_level):
        pictures = [
            np.full((16, 16, 3), level, np.uint8) for level in [0] * 1000 + [last_level] * 99
        ]
        return identity(encode(tmp_path / name, np.zeros(RATE), pictures=pictures))

    own = video("a.mp4", 100)
    assert (own.same_clip(video("b.mp4", 200)), own.same_clip(video("c.mp4", 100))) == (False, True)


@pytest.mark.parametrize(
    "names",
    [
        ("03-01-08-02-01-01-06", "03-01-04-02-01-01-13"),
        ("03-01-07-01-02-01-11", "03-01-07-02-02-02-13"),
    ],
)
def test_two_actors_who_say_a_line_alike_are_different_clips(shared, names):
    recordings = [probe(shared / f"data/ravdess/audio/{name}.opus") for name in names]
    one, other = (identify_media(recording, read_sound(recording)) for recording in recordings)
    assert not one.same_clip(other)
    assert not other.same_clip(one)

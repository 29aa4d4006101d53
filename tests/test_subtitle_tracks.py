"""A recording's own subtitle tracks."""

from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition

from cueboard.core.clip import Clip
from cueboard.core.cost import Meter
from cueboard.media.opened import open_clip
from cueboard.media.sound import RATE

SAID = [(1, 2, "We won."), (3, 4, "At last.")]
OTHER = [(1, 2, "Gewonnen."), (3, 4, "Endlich.")]


def track(cues=SAID, codec="subrip", language=None, flag=None):
    return cues, codec, language, flag


def recording(path, *tracks, spoken=None, seconds=6, origin=0):
    with av.open(str(path), "w") as container:
        sound = container.add_stream("libopus", rate=RATE, layout="mono")
        sound.metadata["language"] = spoken or "und"
        packets = []
        for cues, codec, language, flag in tracks:
            stream = container.add_mux_stream(codec)
            stream.time_base = Fraction(1, 1000)
            stream.metadata["language"] = language or "und"
            stream.disposition = flag or Disposition(0)
            for start, end, text in cues:
                data = text if isinstance(text, bytes) else text.encode()
                packet = av.Packet(data)
                packet.stream, packet.time_base = stream, Fraction(1, 1000)
                packet.pts = packet.dts = round((origin + start) * 1000)
                packet.duration = round((end - start) * 1000)
                packets.append(packet)
        tone = np.sin(np.arange(seconds * RATE, dtype="f4"))[None] / 4
        frame = av.AudioFrame.from_ndarray(tone, "flt", "mono")
        frame.sample_rate, frame.pts, frame.time_base = RATE, origin * RATE, Fraction(1, RATE)
        container.mux([*sound.encode(frame), *sound.encode(None), *packets])
    return path


def opened(path, speech=((1.0, 2.0), (3.0, 4.0)), **given):
    return open_clip(Clip("a", path, **given), lambda _: list(speech), Meter())


def test_an_mp4s_track_gives_the_words(shared):
    source = opened(shared / "cases/subtitle-track.mp4", [(0.3, 1.8)])
    assert source.segments[0].text == "Embedded subtitle words here."
    assert source.subtitles == "subtitle-track.mp4, subtitle track 1"


@pytest.mark.parametrize(
    ("suffix", "codec", "texts"),
    [
        ("mkv", "subrip", ["Ann: <i>Où ça,</i>\r\nlà ?", "Bo: No."]),
        ("webm", "webvtt", ["<v Ann>Où ça,\nlà ?</v>", "<v Bo>No."]),
        (
            "mkv",
            "ass",
            [r"0,0,S,Ann,0,0,0,,{\i1}Où\hça,\Nlà ?{note}", r"1,0,S,Bo,0,0,0,,No.{\p1}m 0"],
        ),
    ],
)
@pytest.mark.parametrize("origin", [0, 100])
def test_words_and_speakers_are_on_the_files_clock(tmp_path, suffix, codec, texts, origin):
    cues = [(1, 2, texts[0]), (3, 4.5, texts[1])]
    found = opened(recording(tmp_path / f"a.{suffix}", track(cues, codec), origin=origin)).cues
    assert [(cue.speaker, cue.text) for cue in found] == [("Ann", "Où ça, là ?"), ("Bo", "No.")]
    assert [t for cue in found for t in (cue.start, cue.end)] == pytest.approx(
        [1, 2, 3, 4.5], abs=0.1
    )


@pytest.mark.parametrize(
    ("first", "spoken"),
    [
        (track(OTHER, language="ger"), "eng"),
        (track(OTHER), "eng"),
        (track(OTHER, language="eng", flag=Disposition.forced), None),
        (track([(1, 2, "Exit")], language="eng"), None),
    ],
    ids=["translation", "untagged", "forced", "signs"],
)
def test_of_several_tracks_the_spoken_one_is_read(tmp_path, first, spoken):
    source = opened(recording(tmp_path / "a.mkv", first, track(language="eng"), spoken=spoken))
    assert source.segments[0].text == "We won. At last."
    assert source.subtitles == "a.mkv, subtitle track 2 (eng)"


@pytest.mark.parametrize(
    ("tracks", "why"),
    [
        ([track(language="eng"), track(OTHER, language="ger")], "(ger) may be a translation"),
        ([track(flag=Disposition.forced)], "is forced"),
        ([track([(1, 2, b"\0\1")], "dvd_subtitle")], "holds pictures"),
        ([track([(1, 2, b"caf\xe9")])], "not in UTF-8"),
        ([track([(n, n + 1, f"F/2.8, ISO 100, H {n - 2}.5m") for n in range(5)])], "readings"),
        ([track([(0, 14, "Welcome"), (14, 28, "The budget")])], "titles"),
        ([track([(1, 2, "Go."), (50, 51, "No."), (60, 61, "Yes.")])], "goes on until 61 s"),
        ([track([(20, 22, "Subtitles by Ann")])], "out of step"),
    ],
)
def test_a_track_that_is_not_the_speech_is_named_and_costs_nothing(tmp_path, caplog, tracks, why):
    source = opened(recording(tmp_path / "a.mkv", *tracks, seconds=28))
    assert (source.cues, source.segments[0].text) == ((), None)
    (message,) = caplog.messages
    assert all(part in message for part in ("a.mkv", "subtitle track 1", why, "left unread"))


def test_given_text_and_a_file_beside_it_come_first(tmp_path):
    path = recording(tmp_path / "a.mkv", track())
    (beside := tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nBeside.")
    sources = opened(path), opened(path, text="Given."), opened(path, subtitles=(beside,))
    assert [(one.segments[0].text, one.subtitles) for one in sources] == [
        ("We won. At last.", "a.mkv, subtitle track 1"),
        ("Given.", None),
        ("Beside.", "a.srt"),
    ]

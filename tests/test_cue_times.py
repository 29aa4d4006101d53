import pytest
from hypothesis import given
from hypothesis import strategies as st

from cueboard.formats.subtitles import read_cues


def times_of(folder, *timings):
    (folder / "a.vtt").write_text("WEBVTT\n\n" + "".join(f"{one}\nYes.\n\n" for one in timings))
    return [(cue.start, cue.end) for cue in read_cues(folder / "a.vtt")]


def test_teams_does_not_pad_milliseconds(shared):
    cues = read_cues(shared / "cases/meeting-times.vtt")
    assert [(cue.start, cue.end) for cue in cues] == [(0, 5.32), (6.09, 6.43)]


@pytest.mark.parametrize(
    ("timings", "times"),
    [
        (["0:0:1.50 --> 0:0:2.320"], [(1.05, 2.32)]),
        (["0:0:0.0 --> 0:0:2.90"], [(0, 2.09)]),
        (["00:00:06.90 --> 00:00:06.430"], [(6.09, 6.43)]),
        (["0:0:1.5 --> 0:0:3.25"], [(1.5, 3.25)]),
        (["0:0:1.5 --> 0:0:3.125"], [(1.5, 3.125)]),
        (["0:0:1.50 --> 0:0:3.20"], [(1.5, 3.2)]),
        (["00:01.5 --> 00:03.250"], [(1.5, 3.25)]),
        (["0:0:1.5 --> 0:0:3.250", "0:0:4.050 --> 0:0:5.100"], [(1.5, 3.25), (4.05, 5.1)]),
    ],
)
def test_the_whole_file_tells_milliseconds_from_decimals(tmp_path, timings, times):
    assert times_of(tmp_path, *timings) == times


@given(st.lists(st.integers(1, 400_000), min_size=1, max_size=8), st.booleans())
def test_times_are_read_as_they_were_meant(tmp_path_factory, steps, teams):
    def written(time):
        hours, minutes, seconds = time // 3_600_000, time // 60_000 % 60, time % 60_000
        if teams:
            return f"{hours}:{minutes}:{seconds // 1000}.{seconds % 1000}"
        return f"{hours}:{minutes:02}:{seconds / 1000:g}"

    spans = [
        (0, 320),
        *((sum(steps[:n]) * 10 + 400, sum(steps[: n + 1]) * 10 + 400) for n in range(len(steps))),
    ]
    spans = [(start + 60 * n, end + 60 * n) for n, (start, end) in enumerate(spans)]
    timings = (f"{written(start)} --> {written(end)}" for start, end in spans)
    found = times_of(tmp_path_factory.mktemp("s"), *timings)
    assert found == [(start / 1000, end / 1000) for start, end in spans]


@pytest.mark.parametrize(
    "start", ["-00:00:00,500", "00:00:-1,500", "00:00:00,-500", "00:00:-1,-500", "-1:59:59,500"]
)
def test_a_negative_time_is_the_start(tmp_path, start):
    assert times_of(tmp_path, f"{start} --> 00:00:02,000") == [(0, 2)]


def test_cues_that_have_no_place_are_named_and_the_rest_are_read(tmp_path, caplog):
    timings = "-00:05.000 --> -00:03.000", "00:01.000 --> 00:02.000", "00:05.000 --> 00:04.000"
    assert times_of(tmp_path, *timings) == [(1, 2)]
    (message,) = caplog.messages
    assert 'a.vtt: left out: cue 1 (line 3, "Yes.") is over when the recording starts' in message
    assert 'cue 3 (line 9, "Yes.") ends before it starts' in message

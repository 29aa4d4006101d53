"""Each row of the table of awkward recordings, on the real default models."""

import pytest
from support import assert_cited

import cueboard
from cueboard.core.quotations import bare
from cueboard.media.container import probe
from cueboard.media.frames import LONGEST_SIDE, sample_frames

SAID = bare("Don't forget a jacket")
ALL = {"visual", "acoustic", "lexical"}


@pytest.fixture(scope="module", params=["quick", pytest.param("full", marks=pytest.mark.slow)])
def run(request, shared, tmp_path_factory):
    return cueboard.run(shared / "awkward", tmp_path_factory.mktemp("run"), method=request.param)


def cited(result, agent):
    return [claim.citation for claim in result.board if claim.agent == agent]


@pytest.mark.parametrize(
    ("name", "agents"),
    [
        *((one, ALL) for one in ("plain", "phone-rotated", "browser-no-duration", "uhd")),
        *((one, ALL) for one in ("audio-starts-late", "two-faces-speaker-right")),
        *((one, ALL - {"visual"}) for one in ("audio-only", "cover-art", "no-face")),
        ("right channel only 声音", ALL - {"visual"}),
    ],
)
def test_the_angry_sentence_is_read(run, name, agents):
    result = run[name]
    assert_cited(result)
    assert {claim.agent for claim in result.board} == agents
    assert (bare(result.transcript), result.labels[0]) == (SAID, "angry")


@pytest.mark.parametrize("name", ["no-audio", "silent-track"])
def test_no_words_are_invented_for_silence(run, name):
    assert ({claim.agent for claim in run[name].board}, run[name].transcript) == ({"visual"}, "")


def test_frames_are_upright_spread_and_never_held_at_4k(run, shared):
    plain, turned, browser = (
        run[n].frames for n in ("plain", "phone-rotated", "browser-no-duration")
    )
    assert turned[0].chosen == pytest.approx(plain[0].chosen, abs=8)
    assert [shot.time for shot in browser] == pytest.approx([s.time for s in plain], abs=0.15)
    held = sample_frames(probe(shared / "awkward/uhd.mp4"), 0, 30)
    assert max(max(frame.pixels.shape) for frame in held) == LONGEST_SIDE
    assert cited(run["uhd"], "visual")[0].box[0] > LONGEST_SIDE
    assert run["cover-art"].frames == ()


def test_late_sound_is_cited_on_the_files_clock(run):
    (late,), (plain,) = (cited(run[name], "acoustic") for name in ("audio-starts-late", "plain"))
    assert late.start - plain.start == pytest.approx(1.5, abs=0.06)


def test_the_speakers_face_is_the_one_described(run):
    result = run["two-faces-speaker-right"]
    assert result.whose_face == "speaker"
    assert all(one.box[0] > 480 for one in cited(result, "visual"))
    assert all(len(shot.faces) == 2 for shot in result.frames)


def test_each_utterance_of_the_long_one_has_its_entry(run):
    result = run["neutral-angry-happy-48s"]
    assert [entry.start for entry in result.timeline] == pytest.approx(range(0, 48, 8), abs=0.5)
    assert [entry.labels[0] for entry in result.timeline] == [
        label for label in ("neutral", "angry", "happy") for _ in range(2)
    ]
    assert len(result.speakers) == 1


def test_only_the_broken_files_fail(run):
    causes = {"empty": "is empty", "not-a-video": "not a recording", "truncated": "cut short"}
    assert [one.name for one in run.failures] == list(causes)
    for one in run.failures:
        assert one.error.startswith(f"{one.name}.mp4: ")
        assert causes[one.name] in one.error

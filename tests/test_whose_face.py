import numpy as np
import pytest
from recordings import encode, pictures_of, side_by_side
from support import write_manifest

import cueboard
from cueboard.media.container import probe
from cueboard.media.sound import read_sound

QUICK = {"method": "quick", "without": ["words"]}


@pytest.fixture(scope="module")
def read(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    voice, other = (shared / f"data/video/clips/1001_DFA_{e}_XX.flv" for e in ("ANG", "HAP"))
    speaking, sound = pictures_of(voice), read_sound(probe(voice))
    nodding = [np.roll(speaking[0], round(6 * np.sin(n / 2)), axis=0) for n in range(len(speaking))]
    mouthing = (pictures_of(other) * 3)[23:]
    side_by_side(folder / "nodding.mp4", voice, nodding, speaking, small_left=True)
    side_by_side(folder / "mouthing.mp4", voice, mouthing, speaking)
    side_by_side(folder / "both.mp4", voice, speaking, speaking)
    side_by_side(folder / "neither.mp4", voice, nodding, nodding)
    encode(folder / "listener.mp4", sound, pictures=nodding)
    cut = [np.ascontiguousarray(one[:, ::-1, ::-1]) for one in nodding[:12]] + speaking[12:]
    encode(folder / "cut.mp4", sound, pictures=cut)
    return cueboard.run(folder, folder / "run", **QUICK)


def lefts(result):
    return [claim.citation.box[0] for claim in result.board if claim.agent == "visual"]


def test_the_smaller_face_is_read_where_it_is_the_one_that_speaks(read):
    assert [read[name].whose_face for name in ("nodding", "mouthing")] == ["speaker"] * 2
    assert max(lefts(read["nodding"])) < 320
    assert min(lefts(read["mouthing"])) > 480


def test_a_listener_before_a_cut_is_passed_over(read):
    assert [bool(shot.chosen) for shot in read["cut"].frames] == [False, *[True] * 7]


@pytest.mark.parametrize("name", ["both", "neither", "listener"])
def test_where_it_cannot_be_told_the_record_says_so(read, name):
    assert read[name].whose_face == "unclear"
    assert "not clear that the face is the speaker's" in cueboard.card(read[name])
    assert np.ptp(lefts(read[name])) < 40


def test_an_unclear_face_counts_for_half(read, server, tmp_path, monkeypatch):
    rows = write_manifest(tmp_path / "m.csv", [{"path": read["listener"].path, "text": "Hello."}])

    def weights(out):
        (result,) = cueboard.run(rows, tmp_path / out, server=server.url)
        return {vote.source: vote.weight for vote in result.votes}

    halved = weights("halved")
    monkeypatch.setattr("cueboard.media.signals._UNCLEAR_FACE", 1.0)
    for source, whole in weights("whole").items():
        share = 0.5 if source in ("visual", "precedent:face") else 1
        assert halved[source] == pytest.approx(share * whole, abs=2e-4)
    assert halved["visual"] > 0 < halved["precedent:face"]

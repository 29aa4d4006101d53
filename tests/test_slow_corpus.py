"""The 24 videos on the real default models."""

import signal
import subprocess
import time

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from support import PROGRAM, assert_cited, cli, exported, read_rows, stored_so_far

import cueboard
from cueboard.index.encoders import DEFAULT_ENCODERS
from cueboard.media.container import probe
from cueboard.media.frames import sample_frames
from cueboard.scoring.lexicon import emotions_asserted, family_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def videos(shared):
    return shared / "data/video/clips.csv"


@pytest.fixture(scope="module")
def crema_index(figures):
    return figures.index("crema-d")


@pytest.fixture(scope="module")
def with_transcripts(videos, crema_index, tmp_path_factory):
    out = tmp_path_factory.mktemp("given")
    assert cli("run", videos, "--index", crema_index, "--out", out).returncode == 0
    return cueboard.open_run(out)


@pytest.fixture(scope="module")
def bare_folder(videos, crema_index, tmp_path_factory):
    """Killed midway and finished by the same command."""
    out = tmp_path_factory.mktemp("bare")
    command = ["run", videos.parent / "clips", "--index", crema_index, "--out", out]
    with subprocess.Popen([*PROGRAM, *command]) as process:
        while process.poll() is None and not stored_so_far(out):
            time.sleep(1)
        process.send_signal(signal.SIGKILL)
    before = stored_so_far(out)
    assert 0 < len(before) < 24
    assert cli(*command).returncode == 0
    run = cueboard.open_run(out)
    assert [run[one.name] for one in before] == before  # down to the seconds each took
    return run


@pytest.mark.parametrize("source", ["with_transcripts", "bare_folder"])
def test_full_on_the_videos(source, videos, request):
    run = request.getfixturevalue(source)
    assert [line["status"] for line in exported(run.folder)] == ["ok"] * 24
    for result in run:
        assert_cited(result)
        assert family_of(result.labels[0]) in map(family_of, emotions_asserted(result.description))
        assert result.review.verdict != "unresolved"
    assert len({result.description for result in run}) >= 22
    acted = [row for row in read_rows(videos) if row["speaker"] == "1001"]
    assert sum(run[row["name"]].labels[0] == row["labels"] for row in acted) >= 3
    happy, angry = (
        {claim.cue for claim in run[f"1001_DFA_{code}_XX"].board if claim.agent == "visual"}
        for code in ("HAP", "ANG")
    )
    assert any("smil" in cue for cue in happy - angry)


@pytest.mark.parametrize("method", ["direct", "cot"])
def test_the_baselines_finish(method, videos, tmp_path):
    assert cueboard.run(videos, tmp_path, method=method).summary.ok == 24


def test_paper_finishes_and_retrieves_by_equal_weight_fusion(figures, videos):
    described, run = figures.run("videos-full"), figures.run("videos-paper")
    rows = [row | {"description": described[row["name"]].description} for row in read_rows(videos)]
    assert run.summary.ok == 24

    sentences = SentenceTransformer(DEFAULT_ENCODERS["description"])
    said, described = (
        sentences.encode([row[column] for row in rows], normalize_embeddings=True)
        for column in ("text", "description")
    )
    processor = transformers.AutoImageProcessor.from_pretrained(DEFAULT_ENCODERS["picture"])
    dino = transformers.AutoModel.from_pretrained(DEFAULT_ENCODERS["picture"])
    looks = []
    for row in rows:
        frames = [frame.pixels for frame in sample_frames(probe(row["path"]), 0, 30)]
        with torch.no_grad():
            mean = dino(**processor(frames, return_tensors="pt")).last_hidden_state[:, 0].mean(0)
        looks.append((mean / mean.norm()).numpy())
    fused = (said @ described.T + np.array(looks) @ np.array(looks).T) / 2
    np.fill_diagonal(fused, -np.inf)
    for result, scores in zip(run, fused, strict=True):
        best = np.argsort(-scores)[:5]
        assert [one.name for one in result.precedents] == [rows[n]["name"] for n in best]
        assert [one.similarity for one in result.precedents] == pytest.approx(
            scores[best], abs=1e-3
        )

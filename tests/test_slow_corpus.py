"""The 24 videos on the real default models."""

import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from support import PROGRAM, assert_cited, cli, exported, read_rows, stored_so_far, write_manifest

import cueboard
from cueboard.media.container import probe
from cueboard.media.frames import sample_frames
from cueboard.scoring.lexicon import emotions_asserted, family_of
from cueboard.sources.registry import CHANNELS
from cueboard.verify.findings import CHECK_DEFECTS

pytestmark = pytest.mark.slow
CITATION_DEFECTS = CHECK_DEFECTS.keys() - {"opposite_precedents", "unsupported_claim"}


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
    """Half of the videos, killed midway and finished by the same command."""
    out, clips, rows = *map(tmp_path_factory.mktemp, ("bare", "clips")), read_rows(videos)
    for row in (*rows[:6], *rows[8::3]):
        shutil.copy(row["path"], clips)
    command = ["run", clips, "--index", crema_index, "--out", out]
    with subprocess.Popen([*PROGRAM, *command]) as process:
        while process.poll() is None and not stored_so_far(out):
            time.sleep(1)
        process.send_signal(signal.SIGKILL)
    before = stored_so_far(out)
    assert 0 < len(before) < 12
    assert cli(*command).returncode == 0
    run = cueboard.open_run(out)
    assert [run[one.name] for one in before] == before  # down to the seconds each took
    return run


@pytest.mark.parametrize(("source", "clips"), [("with_transcripts", 24), ("bare_folder", 12)])
def test_full_on_the_videos(source, clips, videos, request):
    run = request.getfixturevalue(source)
    assert [line["status"] for line in exported(run.folder)] == ["ok"] * clips
    for result in run:
        assert_cited(result)
        assert family_of(result.labels[0]) in map(family_of, emotions_asserted(result.description))
        assert result.review.verdict != "unresolved"
    assert len({result.description for result in run}) >= clips * 11 / 12
    acted = [row for row in read_rows(videos) if row["speaker"] == "1001"]
    assert sum(run[row["name"]].labels[0] == row["labels"] for row in acted) >= 3
    happy, angry = (
        {claim.cue for claim in run[f"1001_DFA_{code}_XX"].board if claim.agent == "visual"}
        for code in ("HAP", "ANG")
    )
    assert any("smil" in cue for cue in happy - angry)


@pytest.mark.parametrize("method", ["direct", "cot"])
def test_the_baselines_finish(method, videos, tmp_path):
    rows = read_rows(videos)
    one_of_each_corpus = write_manifest(tmp_path / "m.csv", [rows[0], rows[14], rows[-1]])
    assert cueboard.run(one_of_each_corpus, tmp_path / "run", method=method).summary.ok == 3


@pytest.fixture(scope="module")
def paper(figures, videos, tmp_path_factory):
    """Every third video, with all 24 to retrieve from."""
    folder = tmp_path_factory.mktemp("paper")
    rows = write_manifest(folder / "m.csv", read_rows(videos)[2::3])
    return cueboard.run(rows, folder / "run", method="paper", index=figures.index("videos"))


def test_the_small_models_own_citations_are_faulted_under_paper(paper):
    blame = cueboard.verify(paper, paper.folder.parent / "m.csv", everything=True)
    assert {cluster.defect for cluster in blame.clusters} & CITATION_DEFECTS
    assert blame.wrong == round(8 * (1 - blame.verification.scores.accuracy))


def test_paper_finishes_and_retrieves_by_equal_weight_fusion(paper, figures, videos):
    described = figures.run("videos-full")
    rows = [row | {"description": described[row["name"]].description} for row in read_rows(videos)]
    assert paper.summary.ok == 8

    sentences = SentenceTransformer(CHANNELS["description"].model)
    said, described = (
        sentences.encode([row[column] for row in rows], normalize_embeddings=True)
        for column in ("text", "description")
    )
    processor = transformers.AutoImageProcessor.from_pretrained(CHANNELS["picture"].model)
    dino = transformers.AutoModel.from_pretrained(CHANNELS["picture"].model)
    looks = []
    for row in rows:
        frames = [frame.pixels for frame in sample_frames(probe(row["path"]), 0, 30)]
        with torch.no_grad():
            mean = dino(**processor(frames, return_tensors="pt")).last_hidden_state[:, 0].mean(0)
        looks.append((mean / mean.norm()).numpy())
    fused = (said @ described.T + np.array(looks) @ np.array(looks).T) / 2
    np.fill_diagonal(fused, -np.inf)
    for result, scores in zip(paper, fused[2::3], strict=True):
        best = np.argsort(-scores)[:5]
        assert [one.name for one in result.precedents] == [rows[n]["name"] for n in best]
        assert [one.similarity for one in result.precedents] == pytest.approx(
            scores[best], abs=1e-3
        )

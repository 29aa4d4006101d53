"""Other ways to install and run: a git URL, llama-server and openai-whisper."""

import subprocess
import sys
from dataclasses import asdict

import pytest
import torch
from support import EXAMPLE, ROOT, assert_cited, cli, exported, text_rows
from transformers import WhisperForConditionalGeneration

import cueboard
from tests.harness.llama import llama_server

pytestmark = pytest.mark.slow


def test_installed_from_a_git_url(tmp_path):
    """What is committed is enough. `make test-wheel` tries the dependencies."""
    install = ["install", "--quiet", "--no-deps", "--target", tmp_path, f"git+{ROOT.as_uri()}"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    assert (tmp_path / "cueboard/__main__.py").exists()  # `-m` looks in its own folder first
    assert cli("run", EXAMPLE, "--out", "run", cwd=tmp_path).returncode == 0
    assert exported(tmp_path / "run")[0]["labels"][0] == "happy"


def test_a_clip_runs_through_llama_server(tmp_path):
    with llama_server("--native") as url:
        (result,) = cueboard.run(EXAMPLE, tmp_path / "full", server=url, face_frames=1)
        (direct,) = cueboard.run(EXAMPLE, tmp_path / "direct", server=url, method="direct")
    assert_cited(result)
    assert result.labels[0] == "happy"
    assert {"visual", "acoustic", "lexical"} <= {vote.source for vote in result.votes}
    assert direct.status == "ok"
    assert direct.cost["baseline"].prompt_tokens < 8 * 150  # the frames were not tiled


def test_words_run_through_the_packaged_llama_server(tmp_path):
    """conda-forge's build takes half a minute for each picture, so it gets one short request."""
    with llama_server() as url:
        rows = text_rows(tmp_path, "I am so happy today!")
        (result,) = cueboard.run(rows, tmp_path / "run", server=url, method="direct")
    assert result.status == "ok"


def test_an_openai_whisper_checkpoint_transcribes(server, tmp_path):
    whisper = pytest.importorskip("whisper", reason="needs the openai-whisper extra")
    # The same weights as the package's own `base`, under the names it gives them.
    renames = {
        "layers": "blocks",
        "self_attn_layer_norm": "attn_ln",
        "encoder_attn_layer_norm": "cross_attn_ln",
        "final_layer_norm": "mlp_ln",
        "self_attn": "attn",
        "encoder_attn": "cross_attn",
        "q_proj": "query",
        "k_proj": "key",
        "v_proj": "value",
        "out_proj": "out",
        "fc1": "mlp.0",
        "fc2": "mlp.2",
        "embed_tokens": "token_embedding",
        "embed_positions.weight": "positional_embedding",
        "encoder.layer_norm": "encoder.ln_post",
        "decoder.layer_norm": "decoder.ln",
    }
    weights = WhisperForConditionalGeneration.from_pretrained(
        "openai/whisper-base"
    ).model.state_dict()
    for old, new in renames.items():
        weights = {name.replace(old, new): value for name, value in weights.items()}
    sizes = whisper.ModelDimensions(80, 1500, 512, 8, 6, 51865, 448, 512, 8, 6)
    torch.save({"dims": asdict(sizes), "model_state_dict": weights}, tmp_path / "base.pt")
    transcriber = f"openai-whisper:{tmp_path / 'base.pt'}"
    (result,) = cueboard.run(EXAMPLE, tmp_path / "run", server=server.url, transcriber=transcriber)
    assert "happy today" in result.transcript
    starts = [claim.citation.start for claim in result.board if claim.about == "words"]
    assert starts == pytest.approx([0.25, 1.97], abs=0.2)

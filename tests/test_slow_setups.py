"""Other ways to install and run: a wheel, a git URL, llama-server and openai-whisper."""

import shutil
import subprocess
import sys
from dataclasses import asdict

import pytest
import torch
from support import EXAMPLE, ROOT, assert_cited, exported
from transformers import WhisperForConditionalGeneration

import cueboard
from tests.harness.llama import llama_server as serving

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(source, tmp_path):
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    programs = tmp_path / "env" / "bin"
    subprocess.run([programs / "pip", "install", "--quiet", package], check=True)
    subprocess.run(
        [programs / "cueboard", "run", EXAMPLE, "--out", "run"], cwd=tmp_path, check=True
    )
    shutil.rmtree(tmp_path / "env")  # several gigabytes
    assert exported(tmp_path / "run")[0]["labels"][0] == "happy"


@pytest.fixture(scope="module")
def llama_server():
    with serving() as url:
        yield url


def test_a_clip_runs_through_llama_server(llama_server, tmp_path):
    (result,) = cueboard.run(EXAMPLE, tmp_path / "full", server=llama_server)
    assert_cited(result)
    assert result.labels[0] == "happy"
    (direct,) = cueboard.run(EXAMPLE, tmp_path / "direct", server=llama_server, method="direct")
    assert direct.status == "ok"
    assert direct.cost["baseline"].prompt_tokens < 8 * 150  # the frames were not tiled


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

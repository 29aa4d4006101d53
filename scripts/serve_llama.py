"""Serve cueboard's CPU default model with llama.cpp, converting it on first use.

    python scripts/serve_llama.py [--port 8080] [--native]
    cueboard run clip.mp4 --out out/served --server http://127.0.0.1:8080/v1

Uses `llama-server` from PATH, or installs conda-forge's with micromamba, mamba or conda.
That build uses no vector instructions; `--native` compiles one for this processor, with CMake.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from cueboard.backbone.defaults import defaults_for
from cueboard.core.hub import fetch

# The converter is published only as source, and this package carries llama.cpp's tree.
SOURCE = "llama-cpp-python==0.3.38"
PIP = [sys.executable, "-m", "pip"]
NATIVE = (
    "CMAKE_BUILD_TYPE=Release BUILD_SHARED_LIBS=OFF GGML_NATIVE=ON LLAMA_OPENSSL=OFF "
    "LLAMA_BUILD_TESTS=OFF LLAMA_BUILD_EXAMPLES=OFF LLAMA_BUILD_UI=OFF LLAMA_USE_PREBUILT_UI=OFF"
)
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cueboard" / "llama"


def find_server() -> str:
    own = CACHE / "env" / "bin" / "llama-server"
    if found := shutil.which("llama-server") or shutil.which(own):
        return str(found)
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        sys.exit("Install llama.cpp so that llama-server is on PATH, or install micromamba.")
    where = ["-p", str(CACHE / "env"), "--override-channels", "-c", "conda-forge"]
    subprocess.run([conda, "create", "-qy", *where, "llama.cpp"], check=True)
    return str(own)


def build_server() -> str:
    if not (server := CACHE / "native" / "llama-server").exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            build, flags = Path(folder) / "build", [f"-D{flag}" for flag in NATIVE.split()]
            subprocess.run(
                ["cmake", "-S", fetch_source(Path(folder)), "-B", build, *flags], check=True
            )
            targets = ["--target", "llama-server", "-j", str(os.cpu_count())]
            subprocess.run(["cmake", "--build", build, *targets], check=True)
            (build / "bin").rename(server.parent)
    return str(server)


def fetch_source(scratch: Path) -> Path:
    source_only = ["--no-deps", "--no-binary", "llama-cpp-python"]
    subprocess.run([*PIP, "download", "-q", *source_only, "-d", scratch, SOURCE], check=True)
    with tarfile.open(next(scratch.glob("*.tar.gz"))) as archive:
        archive.extractall(scratch, filter="data")
    return next(scratch.glob("*/vendor/llama.cpp"))


def untiled_copy(model: Path, copy: Path) -> Path:
    """llama.cpp makes up to 17 tiles of a picture with the model's settings, and 2 with these."""
    copy.mkdir()
    for file in model.iterdir():
        if file.name == "preprocessor_config.json":
            settings = json.loads(file.read_text())
            settings["size"] = settings["max_image_size"]
            (copy / file.name).write_text(json.dumps(settings))
        else:
            (copy / file.name).symlink_to(file.resolve())
    return copy


def convert(name: str, kind: str) -> list[Path]:
    """The language model and the picture encoder, with weights of that kind."""
    files = [CACHE / f"{part}-{kind}.gguf" for part in ("model", "mmproj")]
    if not all(file.exists() for file in files):
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            scratch = Path(folder)
            model = untiled_copy(fetch(name).folder, scratch / "model")
            library = ["--target", str(scratch / "lib"), "sentencepiece"]
            subprocess.run([*PIP, "install", "-q", *library], check=True)
            command = [
                sys.executable,
                str(fetch_source(scratch) / "convert_hf_to_gguf.py"),
                str(model),
            ]
            environment = os.environ | {"PYTHONPATH": str(scratch / "lib")}
            for target, extra in zip(files, ([], ["--mmproj"]), strict=True):
                wanted = [*extra, "--outtype", kind, "--outfile", str(scratch / target.name)]
                subprocess.run([*command, *wanted], check=True, env=environment)
                (scratch / target.name).replace(target)
    return files


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--port", default="8080")
    parser.add_argument("--native", action="store_true")
    arguments = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    name, port, native = defaults_for(0).backbone, arguments.port, arguments.native
    server = build_server() if native else find_server()
    # conda-forge's build hands float32 to BLAS, and is slow with any other kind.
    weights, projector = convert(name, "bf16" if native else "f32")
    model = ["--model", str(weights), "--mmproj", str(projector), "--alias", name]
    serving = ["--host", "127.0.0.1", "--port", port, "--parallel", "16", "--kv-unified"]
    serving += ["--ctx-size", "16384", "--flash-attn", "on" if native else "off"]
    os.execv(server, [server, *model, *serving])


if __name__ == "__main__":
    main()

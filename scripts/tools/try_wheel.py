"""Builds the wheel, installs it with the newest versions allowed, and reads a clip with it."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        outside = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

        def call(*command: object) -> None:
            subprocess.run(list(map(str, command)), cwd=folder, env=outside, check=True)

        call(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
        venv.create(folder / "venv", symlinks=os.name != "nt")
        programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        install = (sys.executable, "-m", "uv", "pip", "install", "--python", folder / "venv")
        call(*install, "--no-cache", *folder.glob("*.whl"))
        call(programs / "cueboard", "--version")
        call(
            programs / "cueboard",
            "run",
            shutil.copy(ROOT / "examples/synthetic.mp4", folder),
            "--out",
            "run",
        )
        result = json.loads((folder / "run/predictions.jsonl").read_text(encoding="utf-8"))
        if result["status"] != "ok" or not result["transcript"]:
            sys.exit(f"The installed wheel did not read the clip: {result}")


if __name__ == "__main__":
    main()

"""The inputs from which the runs in tests/stored were made."""

import shutil
import wave
from pathlib import Path

import numpy as np

from cueboard.media.container import probe
from cueboard.media.sound import RATE, read_sound

ROOT = Path(__file__).resolve().parents[2]
ROWS = """name,path,text,labels
example,synthetic.mp4,,happy
words,,I miss her so much.,sad
long,long.wav,,happy
missing,missing.mp4,,sad
"""


def write_inputs(folder: Path) -> Path:
    example = shutil.copyfile(ROOT / "examples/synthetic.mp4", folder / "synthetic.mp4")
    sound = np.tile(np.pad(read_sound(probe(example))[: 2 * RATE], (0, 14 * RATE)), 2)
    with wave.open(str(folder / "long.wav"), "wb") as stream:
        stream.setparams((1, 2, RATE, 0, "NONE", ""))
        stream.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())
    (folder / "rows.csv").write_text(ROWS, encoding="utf-8")
    return folder / "rows.csv"

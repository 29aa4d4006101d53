"""Figures for long recordings, put together from CREMA-D's dev clips and read by `quick`."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from scripts.figures.results_page import Cells, percent, record
from tests.harness.corpora import Figures
from tests.harness.long_recordings import (
    length,
    pairs,
)
from tests.harness.shared_models import use_shared_models


def row(figures: Figures, minutes: int, folder: Path) -> Cells:
    one = length(figures, minutes, folder)
    scores = map(percent, (one.found, one.accuracy, one.singly))
    cost = f"{one.cost.seconds:.0f} s", f"{one.cost.megabytes / 1000:.2f} GB"
    return [minutes, one.clips, *scores, *cost]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", nargs="*", type=int, default=[6, 60])
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--work", type=Path, default=Path("out/figures"), help="resumable")
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    figures = Figures(arguments.shared, arguments.work)
    with tempfile.TemporaryDirectory() as folder:
        work, counts = Path(folder), {"given": 2, "guessed": None}
        shares = {name: float(np.mean(pairs(figures, n, work))) for name, n in counts.items()}
        record("speakers", ([name, percent(share)] for name, share in shares.items()))
        record("long recordings", (row(figures, one, work) for one in arguments.minutes))


if __name__ == "__main__":
    main()

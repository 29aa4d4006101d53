"""Figures for long recordings, put together from CREMA-D's dev clips and read by `quick`."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from tests.harness.corpora import Figures
from tests.harness.long_recordings import (
    length,
    pairs,
)
from tests.harness.shared_models import use_shared_models


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", nargs="*", type=int, default=[6, 60])
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--work", type=Path, default=Path("out/figures"), help="resumable")
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    figures = Figures(arguments.shared, arguments.work)
    with tempfile.TemporaryDirectory() as folder:
        for speakers in (2, None):
            shares = pairs(figures, speakers, Path(folder))
            print(f"speakers={speakers}: {np.mean(shares):.1%} right, at worst {min(shares):.1%}")
        print("| minutes | clips | found | accuracy | singly | time | peak memory |")
        for minutes in arguments.minutes:
            one = length(figures, minutes, Path(folder))
            print(
                f"| {minutes} | {one.clips} | {one.found:.1%} | {one.accuracy:.1%} "
                f"| {one.singly:.1%} | {one.cost.seconds:.0f} s | {one.cost.megabytes:.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    main()

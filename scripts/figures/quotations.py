"""How near a quotation starts to its first word, in recordings joined from known clips."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scripts.figures.results_page import Cells, percent, record
from tests.harness.quotations import CORPORA, clips_of, join, timed
from tests.harness.shared_models import use_shared_models


def rows(corpus: str, shared: Path, folder: Path) -> Iterator[Cells]:
    recordings = join(clips_of(shared.resolve() / "data" / CORPORA[corpus], folder), folder)
    for words in ("given", "heard"):
        one = timed(recordings, folder / words, given=words == "given")
        errors = np.abs(one.errors)
        median, untimed = f"{np.median(errors):.2f} s", np.isinf(errors).sum()
        yield [f"{corpus}, {words}", len(errors), percent(one.near), untimed, median]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="*", choices=CORPORA, default=CORPORA)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    for corpus in arguments.corpora:
        with tempfile.TemporaryDirectory() as folder:
            record("quotations", rows(corpus, arguments.shared, Path(folder)))


if __name__ == "__main__":
    main()

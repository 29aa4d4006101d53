"""Records the accuracy tables: fit on train, scored on dev, with the default models."""

import argparse
import logging
from pathlib import Path

from cueboard.report.scores import span
from scripts.figures.results_page import Cells, percent, record
from tests.harness.corpora import CHECKS, Figures
from tests.harness.shared_models import use_shared_models


def table_of(name: str) -> str:
    if name.startswith("240-"):
        return "methods"
    return "starter index" if name.startswith(("starter-", "videos-")) else "own index"


def row(figures: Figures, name: str) -> Cells:
    check, result = CHECKS[name], figures.scores(name)
    return [
        check.title,
        result.n,
        percent(result.score(check.score)),
        span(result.intervals[check.score]),
        percent(result.constant[check.score].score),
        percent(result.score("mean_confidence")),
        f"{result.score('ece'):.3f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"of {', '.join(CHECKS)}")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--work", type=Path, default=Path("out/figures"), help="resumable")
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    if unknown := set(arguments.checks) - CHECKS.keys():
        parser.error(f"no such check: {min(unknown)}")
    logging.basicConfig(format="%(message)s")
    figures, chosen = Figures(arguments.shared, arguments.work), arguments.checks or list(CHECKS)
    for table in dict.fromkeys(map(table_of, chosen)):
        names = [name for name in chosen if table_of(name) == table]
        record(table, (row(figures, name) for name in names if name != "videos-paper"))
    if "videos-paper" in chosen:  # only printed, as its index is not the starter
        record("starter index", [row(figures, "videos-paper")], keep=False)


if __name__ == "__main__":
    main()

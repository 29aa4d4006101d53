"""Makes the tables of docs/accuracy.md: fit on train, scored on dev, with the default models."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from tests.harness.corpora import CHECKS, Figures
from tests.harness.shared_models import use_shared_models


def table(figures: Figures, names: Sequence[str]) -> Iterator[str]:
    yield "| check | clips | score | 95% interval | constant | confidence | calibration error |"
    yield "| --- | ---: | ---: | ---: | ---: | ---: | ---: |"
    for name in names:
        check, result = CHECKS[name], figures.scores(name)
        low, high = result.intervals[check.score]
        yield (
            f"| {check.title} | {result.n} | {100 * result.score(check.score):.1f} "
            f"| {100 * low:.1f} to {100 * high:.1f} "
            f"| {100 * result.constant[check.score].score:.1f} "
            f"| {100 * result.score('mean_confidence'):.1f} | {result.score('ece'):.3f} |"
        )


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
    for line in table(Figures(arguments.shared, arguments.work), arguments.checks or list(CHECKS)):
        print(line, flush=True)


if __name__ == "__main__":
    main()

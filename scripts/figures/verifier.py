"""Records the verifier's tables, from the runs of `accuracy.py`."""

import argparse
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from cueboard import Blame
from cueboard.verify.entailment import Trial, trials_of
from cueboard.verify.findings import Cause
from scripts.figures.results_page import Cells, record
from tests.harness.corpora import Figures
from tests.harness.faults import DETERMINISTIC, UNSUPPORTED, some_of
from tests.harness.shared_models import use_shared_models
from tests.harness.verifier import (
    EACH,
    PLANTED_IN,
    SCORERS,
    Rate,
    errors,
    labelled_claims,
    named_by_replay,
    planted,
    rejected,
)

ERRORS_IN = {
    "videos-paper": "videos, `paper`",
    "videos-full": "videos, `full`",
    "240-full": "CREMA-D, `full`",
    "240-quick": "CREMA-D, `quick`",
}
CAUSES: tuple[Cause, ...] = ("misled", "overruled_a_source", "no_source_had_it")


def claims_to_test(figures: Figures) -> dict[str, list[Trial]]:
    answers = figures.run(PLANTED_IN).predictions
    return labelled_claims() | {
        name: [trials_of(one, one.transcript)[-1] for one in some_of(fault, answers, EACH)]
        for name, fault in UNSUPPORTED.items()
    }


def record_planted(figures: Figures) -> None:
    rates = planted(figures, DETERMINISTIC | UNSUPPORTED)
    record("planted faults", rates.items())

    def total(names: Iterable[str]) -> Rate:
        own = [rates[name] for name in names]
        return Rate(sum(one.hits for one in own), sum(one.tries for one in own))

    cited = total(name for name, fault in DETERMINISTIC.items() if fault.defect)
    rows = [("citations and precedents", cited), ("descriptions' claims", total(UNSUPPORTED))]
    record("planted faults, in all", rows)


def scorer_row(figures: Figures, scorer: str) -> Cells:
    rates = rejected(claims_to_test(figures), SCORERS[scorer])
    kinds = ["labelled supported", "labelled unsupported", *UNSUPPORTED]
    return [scorer, *(f"{rates[kind].hits}/{rates[kind].tries}" for kind in kinds)]


def replay_rows(figures: Figures) -> Iterator[Cells]:
    for check in ("videos-full", "240-full"):
        for source, rate in named_by_replay(figures, check).items():
            yield f"{check}, `{source}`", rate


def errors_row(title: str, blame: Blame) -> Cells:
    by_cause = [blame.errors[cause].errors if cause in blame.errors else 0 for cause in CAUSES]
    counts = [blame.total.by_checks, blame.total.by_either, *by_cause]
    return [title, blame.wrong, *(f"{100 * count / blame.wrong:.0f}" for count in counts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="of planted scorers replay errors")
    parser.add_argument("--scorers", nargs="*", choices=SCORERS, default=list(SCORERS))
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--work", type=Path, default=Path("out/figures"), help="resumable")
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    logging.basicConfig(format="%(message)s")
    figures = Figures(arguments.shared, arguments.work)
    parts = arguments.parts or ["planted", "scorers", "replay", "errors"]
    if "planted" in parts:
        record_planted(figures)
    if "scorers" in parts:
        record("scorers", (scorer_row(figures, name) for name in arguments.scorers))
    if "replay" in parts:
        record("replay", replay_rows(figures))
    if "errors" in parts:
        rows = (errors_row(title, errors(figures, check)) for check, title in ERRORS_IN.items())
        record("culprits", rows)


if __name__ == "__main__":
    main()

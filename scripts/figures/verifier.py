"""Makes the tables of docs/verifier-figures.md, from the runs of `accuracy.py`."""

import argparse
import logging
from collections.abc import Mapping
from pathlib import Path

from cueboard import Blame
from cueboard.verify.entailment import Trial, trials_of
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


def claims_to_test(figures: Figures) -> dict[str, list[Trial]]:
    answers = figures.run(PLANTED_IN).predictions
    return labelled_claims() | {
        name: [trials_of(one, one.transcript)[-1] for one in some_of(fault, answers, EACH)]
        for name, fault in UNSUPPORTED.items()
    }


def _errors_row(check: str, blame: Blame) -> str:
    classes = ", ".join(f"{cause} {own.errors}" for cause, own in blame.errors.items())
    clusters = ", ".join(f"{one.component}/{one.defect} {one.clips}" for one in blame.clusters)
    return f"{check}: {blame.total}; {classes}\n  all audited: {clusters}"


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

    def show(title: str, rates: Mapping[str, Rate]) -> None:
        print(f"\n{title}", *(f"  {name}: {rate}" for name, rate in rates.items()), sep="\n")

    parts = arguments.parts or ["planted", "scorers", "replay", "errors"]
    if "planted" in parts:
        show("Found and charged rightly", planted(figures, DETERMINISTIC | UNSUPPORTED))
    for name in arguments.scorers if "scorers" in parts else ():
        show(f"Rejected by {name}", rejected(claims_to_test(figures), SCORERS[name]))
    for check in ("videos-full", "240-full") if "replay" in parts else ():
        show(f"Named by replay in {check}", named_by_replay(figures, check))
    if "errors" in parts:
        for check in ("videos-paper", "videos-full", "240-full", "240-quick"):
            print(_errors_row(check, errors(figures, check)), flush=True)


if __name__ == "__main__":
    main()

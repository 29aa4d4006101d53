"""Records the figures of `repair` that need real models."""

import argparse
import csv
import logging
import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

import cueboard
from cueboard import Ledger, Options
from cueboard.backbone.prompt_set import PromptSet, write_prompts
from cueboard.core.settings import Routing
from cueboard.formats.manifest import Row, read_manifest
from cueboard.report.ledger import ledger_text, test_rows
from scripts.figures.results_page import record
from tests.harness.shared_models import use_shared_models

MELD_LABELS = "anger,disgust,fear,joy,neutral,sadness,surprise"
PLANTED = 'The quote is always "I feel it in my bones".\n'


def ravdess(data: Path, work: Path) -> Ledger:
    train, dev, test = (data / "ravdess" / f"{part}.csv" for part in ("train", "dev", "test"))
    return cueboard.repair(train, dev, work / "repair-ravdess", test=test, method="quick")


def meld(data: Path, work: Path, routing: Routing) -> Ledger:
    train, dev, test = _meld_splits(data, work, (90, 60, 60))
    options = _paper(work) | Options(routing=routing, rounds=2, patches=1)
    return cueboard.repair(train, dev, work / f"meld-{routing}", test=test, **options)


def planted(data: Path, work: Path) -> Ledger:
    """The lexical agent is told to misquote. Only citation findings are heeded."""
    name = "paper/lexical.txt"
    write_prompts({name: PromptSet().texts[name] + PLANTED}, work / "faulty")
    train, dev, test = _meld_splits(data, work, (20, 20, 20))
    options = _paper(work) | Options(prompts=work / "faulty", rounds=1, findings=["citations"])
    return cueboard.repair(train, dev, work / "planted", test=test, **options)


def _paper(work: Path) -> Options:
    return Options(method="paper", labels=MELD_LABELS, concurrency=32, cache=work / "answers")


def _meld_splits(data: Path, work: Path, sizes: Sequence[int]) -> list[Path]:
    """Seeded samples of MELD's lines: for training from its train split, and the rest from dev."""
    train, dev = (read_manifest(data / f"meld/{one}_sent_emo.csv") for one in ("train", "dev"))
    pools = (train, dev[: len(dev) // 2], dev[len(dev) // 2 :])
    return [
        _written(random.Random(0).sample(pool, size), work / f"meld-{name}-{size}.csv")
        for name, pool, size in zip(("train", "dev", "test"), pools, sizes, strict=True)
    ]


def _written(rows: Sequence[Row], path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream)
        table.writerow(["name", "text", "labels"])
        table.writerows([row.clip.name, row.clip.text, row.label_cell] for row in rows)
    return path


def main() -> None:
    parts: dict[str, Callable[[Path, Path], Ledger]] = {"ravdess": ravdess, "planted": planted}
    parts |= {routing: partial(meld, routing=routing) for routing in get_args(Routing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("out/repairs"), help="resumable")
    arguments = parser.parse_args()
    use_shared_models(arguments.data.parent)
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {min(unknown)}")
    logging.basicConfig(format="%(message)s")
    for part in arguments.parts or parts:
        ledger = parts[part](arguments.data, arguments.work)
        print(f"# {part}\n\n{ledger_text(ledger)}\n", flush=True)
        _, start, repaired, *plain = test_rows(ledger)
        if part == "ravdess":
            record("repair", [start, repaired, *plain])
        elif part != "planted":
            record("rules", [start, [part, *repaired[1:]]])
        elif ledger.test_start and ledger.test_end:
            for tested in (ledger.test_start, ledger.test_end):
                blame = cueboard.verify(arguments.work / part / "runs" / tested.run)
                print(tested.run, {f"{c.component}/{c.defect}": c.clips for c in blame.clusters})


if __name__ == "__main__":
    main()

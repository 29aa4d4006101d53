"""The paper's tables, on the splits that a MER folder allows. It can be stopped and resumed."""

import argparse
import json
import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cueboard
from cueboard import Options, Run, SetupError
from cueboard.core.cost import Cost
from cueboard.core.textfile import replacing
from cueboard.formats import mer
from cueboard.formats.manifest import Row
from cueboard.repair.splits import FEWEST_DEV_CLIPS

PAPER_SIZES = {"train": 993, "dev": 60, "test": 480, "precedent": 114_395}
ROUTINGS = {
    "global": Options(routing="global"),
    "uniform": Options(routing="uniform"),
    "targeted": Options(),
}
ABLATIONS = {
    "without the gate": Options(gate="none"),
    "without retrieval": Options(index="none"),
    "without clustering": Options(cluster_size=1),
    "without entailment": Options(findings=["citations"]),
    "without deterministic checks": Options(findings=["entailment"]),
    "without the critic": Options(critic=False),
}
_HEAD = (
    "| condition | P | R | F | 95% interval of F | patches kept | calls | tokens | seconds |\n"
    "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |"
)


def split(dataset: mer.Dataset, seed: int) -> dict[str, list[Row]]:
    rows = sorted(dataset.labelled_by("people"), key=lambda row: row.clip.name)
    random.Random(seed).shuffle(rows)
    share = len(rows) / sum(PAPER_SIZES[part] for part in ("train", "dev", "test"))
    dev = max(FEWEST_DEV_CLIPS, round(PAPER_SIZES["dev"] * share))
    test = round(PAPER_SIZES["test"] * share)
    if len(rows) <= dev + test:
        raise SetupError(
            f"only {len(rows)} recordings there are labelled by people; too few to split"
        )
    taken = {row.clip.name for row in rows}
    return {
        "train": rows[dev + test :],
        "dev": rows[:dev],
        "test": rows[dev : dev + test],
        "precedent": [row for row in dataset.labelled_by("model") if row.clip.name not in taken],
    }


@dataclass
class Tables:
    work: Path
    parts: dict[str, list[Row]]
    options: Options
    """The models, the wheels and the config file."""

    def lines(self, fractions: int) -> Iterator[str]:
        yield "| part | here | in the paper |\n| --- | ---: | ---: |"
        for part, rows in self.parts.items():
            self._write(part, rows)
            yield f"| {part} | {len(rows)} | {PAPER_SIZES[part]} |"
        yield "\nThese are seeded draws, not the paper's own clips. Cost is for each test clip.\n"
        cueboard.build_index(self._manifest("precedent"), self.work / "index", **self.options)
        yield _HEAD
        for options in (Options(method="direct"), Options(method="cot")):
            out = self.work / str(options["method"])
            yield self._row(
                out.name, cueboard.run(self._manifest("test"), out, **self.options | options)
            )
        for place, (name, options) in enumerate((ROUTINGS | ABLATIONS).items()):
            start, end, kept = self._repaired(name, options)
            yield from [self._row("static pipeline", start)] * (place == 0)
            yield self._row(name, end, kept)
        for step in range(1, fractions):  # the whole is the targeted row
            limit = max(1, len(self.parts["train"]) * step // fractions)
            _, end, kept = self._repaired(name := f"{limit} training clips", Options(), limit)
            yield self._row(name, end, kept)

    def _repaired(self, name: str, own: Options, limit: int | None = None) -> tuple[Run, Run, str]:
        out = self.work / name.replace(" ", "-")
        usual = Options(method="paper", index=self.work / "index", cache=self.work / "answers")
        train, dev, test = map(self._manifest, ("train", "dev", "test"))
        ledger = cueboard.repair(
            train, dev, out, test=test, limit=limit, **self.options | usual | own
        )
        assert ledger.test_start and ledger.test_end
        start, end = (
            cueboard.open_run(out / "runs" / t.run) for t in (ledger.test_start, ledger.test_end)
        )
        return start, end, f"{len(ledger.kept)} of {len(ledger.candidates)}"

    def _row(self, name: str, run: Run, kept: str = "") -> str:
        scores = cueboard.evaluate(run, self._manifest("test"), wheels=self.options["wheels"])
        cost, clips = sum(run.summary.cost.values(), Cost()), len(run)
        low, high = scores.intervals["level1_f"]
        cells = [
            name,
            *(f"{100 * scores.score(f'level1_{part}'):.1f}" for part in "prf"),
            f"{100 * low:.1f} to {100 * high:.1f}",
            kept,
            f"{cost.calls / clips:.1f}",
            f"{(cost.prompt_tokens + cost.answer_tokens) / clips:.0f}",
            f"{cost.seconds / clips:.2f}",
        ]
        return f"| {' | '.join(cells)} |"

    def _manifest(self, part: str) -> Path:
        return self.work / f"{part}.jsonl"

    def _write(self, part: str, rows: Sequence[Row]) -> None:
        with replacing(self._manifest(part)) as stream:
            for row in rows:
                cells = {"name": row.clip.name, "path": str(row.clip.whereabouts())}
                cells |= {"text": row.clip.text or "", "description": row.description}
                stream.write(json.dumps(cells | {"labels": row.label_cell}) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="MER2025 or MER2026, as downloaded")
    parser.add_argument("--wheels", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("out/paper"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--fractions", type=int, default=20, help="steps of the data-fraction curve"
    )
    for option in ("--model", "--server", "--config"):
        parser.add_argument(option)
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    options = Options(
        wheels=given.wheels, model=given.model, server=given.server, config=given.config
    )
    try:
        tables = Tables(given.work, split(mer.Dataset(given.folder), given.seed), options)
        for line in tables.lines(given.fractions):
            print(line, flush=True)
    except SetupError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()

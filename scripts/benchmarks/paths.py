"""The other paths, by command and by the Python API, at a usual size and ten times it."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import cueboard
from cueboard.formats.manifest import read_manifest
from scripts.figures.results_page import record
from tests.harness.measured import measured, write_rows
from tests.harness.shared_models import use_shared_models

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/synthetic.mp4"
BothWays = tuple[list[object], Callable[[], object]]


def paths(manifest: Path, cli: Path, api: Path) -> dict[str, BothWays]:
    run: BothWays = (
        ["run", manifest, "--out", cli / "run", "--method=quick"],
        lambda: cueboard.run(manifest, api / "run", method="quick", progress=False),
    )
    return {
        "`quick`": run,
        "resume": run,
        "`index build`": (
            ["index", "build", manifest, "--out", cli / "index"],
            lambda: cueboard.build_index(manifest, api / "index", progress=False),
        ),
        "`eval`": (
            ["eval", cli / "run", "--gold", manifest],
            lambda: cueboard.evaluate(api / "run", manifest),
        ),
        "`verify`": (["verify", cli / "run"], lambda: cueboard.verify(api / "run", progress=False)),
        "`report`": (
            ["report", cli / "run", "--out", cli / "site"],
            lambda: cueboard.write_report(api / "run", api / "site", progress=False),
        ),
    }


def timed(command: list[object], call: Callable[[], object]) -> list[str]:
    cost, began = measured(*command), time.perf_counter()
    assert cost.status == 0, command
    call()
    return [f"{cost.seconds:.1f}", f"{time.perf_counter() - began:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--rows", type=int, default=30)
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    data, rng = arguments.shared / "data", np.random.default_rng(0)
    pools = [
        read_manifest(data / f"{one}/train.csv") for one in ("ravdess", "fer2013", "goemotions")
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"start-up: {measured('--help').seconds:.1f} s")
        one = timed(
            ["run", EXAMPLE, "--out", folder / "a"], lambda: cueboard.run(EXAMPLE, folder / "b")
        )
        print(f"one video under `full`, by command and by API: {' and '.join(one)} s")
        columns = []
        for size in (arguments.rows, 10 * arguments.rows):
            rows = [pool[n] for pool in pools for n in rng.choice(len(pool), size // 3, False)]
            each = paths(
                write_rows(folder / f"{size}.csv", rows), folder / f"c{size}", folder / f"a{size}"
            )
            columns.append({title: timed(*path) for title, path in each.items()})
    timings = ([title, *small, *columns[1][title]] for title, small in columns[0].items())
    record("paths", timings, keep=arguments.rows == parser.get_default("rows"))


if __name__ == "__main__":
    main()

"""Time the validation of a rule for each text agent, against reading the same clips from nothing.

`python -m scripts.benchmarks.validation [MANIFEST] [--method M] [--limit N]`. Loading is not timed.
"""

import argparse
import asyncio
import logging
import tempfile
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from cueboard.backbone import remembered
from cueboard.backbone.prompt_set import RULES, PromptSet
from cueboard.core.settings import RepairSettings
from cueboard.formats import database
from cueboard.formats.inputs import gather_rows
from cueboard.formats.manifest import Row
from cueboard.pipeline.setup import Setup
from cueboard.repair.state import State
from cueboard.repair.store import writing_repair
from cueboard.repair.trials import TrialRunner
from scripts.figures.results_page import Cells, record
from tests.harness.shared_models import use_shared_models

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "synthetic.mp4"
VIDEOS = Path("../shared/data/video/clips.csv")
RULE = "Always weigh what is meant, and not only what is said.\n"


async def measure(rows: Sequence[Row], settings: RepairSettings, folder: Path) -> list[Cells]:
    async with AsyncExitStack() as cleanup:
        store = cleanup.enter_context(writing_repair(folder))
        store.stock(PromptSet(), Setup.read(settings).index, settings.index)
        answers = cleanup.enter_context(database.writing(store.work, remembered.FORMAT))
        warm_up, start = gather_rows([EXAMPLE], None, "run"), store.start()
        trials = TrialRunner(settings, store, warm_up, {}, answers, cleanup, show_progress=False)
        await trials.read("warm-up", warm_up, start)

        async def seconds(state: State) -> float:
            began = time.perf_counter()
            await trials.read("dev", rows, state)
            return time.perf_counter() - began

        whole = await seconds(start)
        table: list[Cells] = [["from nothing", f"{whole:.0f}", ""]]
        for agent in ("lexical", "acoustic", "integrator"):
            rule = {f"{settings.method}/{agent}{RULES}": RULE}
            took = await seconds(State({**start.texts, **rule}, start.index))
            table.append([f"a rule for `{agent}`", f"{took:.0f}", f"{whole / took:.1f}"])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", nargs="?", type=Path, default=VIDEOS)
    parser.add_argument("--method", choices=["full", "paper"], default="full")
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()
    use_shared_models(VIDEOS.parents[2])
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    rows = gather_rows([given.manifest], given.limit, "run")
    with tempfile.TemporaryDirectory() as folder:
        table = asyncio.run(measure(rows, RepairSettings(method=given.method), Path(folder)))
    usual = (given.manifest, given.method, given.limit) == (VIDEOS, "full", None)
    record("trial cost", table, keep=usual)


if __name__ == "__main__":
    main()

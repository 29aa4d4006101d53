"""Time and memory of `report`, and the speed of its list, as a verified run is repeated.

`python -m scripts.benchmarks.report RUN [--clips 2000 20000] [--no-media]`
"""

import argparse
import os
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import cueboard
from cueboard.runs.store import writing_run
from scripts.figures.results_page import Cells, record
from tests.harness.browser import chromium
from tests.harness.faults import changed, stored_as_run
from tests.harness.measured import measured

# Until the browser has drawn the result.
_FILTER = """async words => {
  const search = document.querySelector("[name=q]"), began = performance.now();
  search.value = words;
  search.dispatchEvent(new Event("input", {bubbles: true}));
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - began;
}"""


def repeated(source: cueboard.Run, out: Path, clips: int) -> None:
    if (blame := source.blame()) is None:
        sys.exit(f"{source.folder}: verify it first")
    answers = list(islice(cycle(source.predictions), clips))
    audits = {one.name: source.audit(one.name) for one in source.predictions}
    stored_as_run(source.folder, out, answers)
    with writing_run(out) as store:
        store.audits.set_aside(
            (str(number), "", changed(audit, name=str(number)))
            for number, answer in enumerate(answers)
            if (audit := audits[answer.name])
        )
        store.audits.finish(changed(blame.verification, inputs=clips))


def measure(source: cueboard.Run, clips: int, options: list[str]) -> Cells:
    with tempfile.TemporaryDirectory() as folder:
        run, site = Path(folder) / "run", Path(folder) / "site"
        repeated(source, run, clips)
        before = sum(os.times()[2:4])
        _, peak, status = measured("report", run, "--out", site, *options)
        if status:
            sys.exit("the report failed")
        seconds = sum(os.times()[2:4]) - before
        size = sum(path.stat().st_size for path in site.rglob("*.*"))
        with chromium() as browser:
            page = browser.new_page()
            began = time.perf_counter()
            page.goto((site / "clips.html").as_uri())
            page.wait_for_selector("#rows tr")
            opening = time.perf_counter() - began
            page.select_option("[name=order]", "unsure")
            slowest = max(page.evaluate(_FILTER, words) for words in ("e", "19", "sad the", ""))
    costs = f"{seconds:.0f} s", f"{peak:.0f} MB", f"{size / 1e6:.0f} MB"
    return [clips, *costs, f"{opening:.2f} s", f"{slowest:.0f} ms"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--clips", nargs="+", type=int, default=[2000, 20_000])
    parser.add_argument("--no-media", action="append_const", const="--no-media", default=[])
    arguments = parser.parse_args()
    run = cueboard.open_run(arguments.run)
    rows = (measure(run, clips, arguments.no_media) for clips in arguments.clips)
    record("report", rows, keep=not arguments.no_media)


if __name__ == "__main__":
    main()

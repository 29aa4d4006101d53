"""Records the speed figures, in one run on a CPU. Nothing else should be running."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import Any

import cueboard
from cueboard.formats.manifest import Row, read_manifest
from scripts.benchmarks.scale import finished_run, search
from scripts.figures.results_page import Cells, record
from tests.harness.llama import llama_server
from tests.harness.measured import measured, write_rows
from tests.harness.shared_models import use_shared_models

PARTS = ("models", "memory", "quick", "search", "stored")


def _apart(system: str, manifest: Path, repeats: int, *server: str) -> Any:
    command = [
        sys.executable,
        "-m",
        "scripts.benchmarks.models",
        system,
        str(manifest),
        str(repeats),
    ]
    spare = {"OMP_NUM_THREADS": "1"} if server else {}  # more would fight the server's threads
    done = subprocess.run(
        [*command, *server], check=True, stdout=subprocess.PIPE, env=os.environ | spare
    )
    return json.loads(done.stdout)


def _served(manifest: Path) -> Any:
    """llama.cpp gives each picture twice our tokens, so only the text roles can be compared."""
    with llama_server("--native") as url:
        return _apart("text", manifest, 1, url)


def models(videos: Sequence[Row], folder: Path, repeats: int) -> None:
    """The baselines keep no cache, so one process serves their repeats."""
    every, few = write_rows(folder / "all.csv", videos), write_rows(folder / "few.csv", videos[::4])
    two = write_rows(folder / "two.csv", videos[::12])  # its cost hardly depends on the clip
    runs: dict[tuple[str, int], Callable[[], list[Any]]] = {
        ("`full`", 24): lambda: [_apart("full", every, 1) for _ in range(repeats)],
        ("`full`, fewer clips", 6): lambda: [_apart("full", few, 1) for _ in range(repeats)],
        ("plain loop, float32", 6): lambda: [_apart("plain", few, repeats)],
        ("plain loop, bfloat16", 6): lambda: [_apart("plain bfloat16", few, repeats)],
        ("one call, float32", 2): lambda: [_apart("one call", two, repeats)],
        ("`full`, no pictures", 24): lambda: [_apart("text", every, 1) for _ in range(repeats)],
        ("`llama-server`, no pictures", 24): lambda: [_served(every) for _ in range(repeats)],
    }
    found, rows, ours = {}, [], 0.0
    for (title, clips), run in runs.items():
        found[title, clips] = results = run()
        seconds = [one for result in results for one in result["seconds"]]
        if is_ours := title.startswith("`full`"):  # each baseline follows its like
            ours = mean(seconds)
        cells = [
            title,
            clips,
            f"{mean(one['setup'] for one in results):.0f} s",
            f"{mean(seconds):.2f} s",
            f"{min(seconds):.2f} to {max(seconds):.2f}",
            f"{mean(seconds) / ours:.1f}×" * (not is_ours),
        ]
        rows.append(cells)
        tokens = sum(cost["answer_tokens"] for cost in results[0]["stages"].values())
        print(f"{title}: {results[0]['claims']} claims, {tokens} answer tokens", flush=True)
    record("speed", rows)
    stages = found["`full`", 24][0]["stages"].items()
    record("stages", ([name, *(f"{n / 24:.3g}" for n in cost.values())] for name, cost in stages))


def memory(videos: Sequence[Row], voices: Sequence[Row], folder: Path) -> Iterator[Cells]:
    for rows in (videos, [*videos, *voices[: 8 * len(videos)], *videos]):
        manifest = write_rows(folder / f"{len(rows)}.csv", rows)
        cost = measured("run", manifest, "--out", folder / f"full-{len(rows)}")
        assert cost.status == 0
        yield f"peak memory of `full`, {len(rows)} clips", f"{cost.megabytes / 1000:.1f} GB"


def quick(voices: Sequence[Row], folder: Path) -> Iterator[Cells]:
    cost = measured(
        "run", write_rows(folder / "q.csv", voices), "--out", folder / "q", "--method=quick"
    )
    assert cost.status == 0
    sound = sum(one.end or 0.0 for one in cueboard.open_run(folder / "q").predictions)
    yield "`quick` on sound, with loading", f"{sound / cost.seconds:.0f} times real time"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    videos = read_manifest(arguments.shared / "data/video/clips.csv")
    voices = read_manifest(arguments.shared / "data/crema-d/dev.csv")[::2]
    with tempfile.TemporaryDirectory() as name:
        folder, chosen = Path(name), arguments.parts or PARTS
        if "models" in chosen:
            models(videos, folder, arguments.repeats)
        parts = {
            "memory": memory(videos, voices, folder),
            "quick": quick(voices, folder),
            "search": search(folder),
            "stored": finished_run(folder),
        }
        record("scale", chain.from_iterable(parts[one] for one in chosen if one != "models"))


if __name__ == "__main__":
    main()

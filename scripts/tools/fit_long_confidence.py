"""How well a long recording's confidence is calibrated, on strings of CREMA-D clips.

Each clip is read once, and a recording is a summary of such answers. The index and the strings on
which the two constants are fitted are of different training actors.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import cueboard
from cueboard.formats.manifest import Row, read_manifest
from cueboard.scoring.prevailing import TimedLabel, prevailing
from scripts.figures.results_page import Cells, percent, record

LABELS = ["angry", "disgusted", "fearful", "happy", "neutral", "sad"]
_INDEXED_ACTORS, _FITTED_ACTORS, _CLIPS_AN_EMOTION = 14, 16, 6
_RECORDINGS = 3000

Actor = dict[str, list[TimedLabel]]  # by the emotion that was acted
Recording = tuple[list[TimedLabel], str]  # with the emotion that was acted for longest


def manifest_of(rows: Sequence[Row], actors: slice, path: Path) -> Path:
    chosen = sorted({str(row.clip.speaker) for row in rows})[actors]
    taken: Counter[tuple[str | None, str]] = Counter()
    with path.open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream)
        table.writerow(["path", "labels", "speaker", "text"])
        for row in (rows[n] for n in np.random.default_rng(0).permutation(len(rows))):
            clip, label = row.clip, row.labels[0]
            taken[clip.speaker, label] += 1
            if clip.speaker in chosen and taken[clip.speaker, label] <= _CLIPS_AN_EMOTION:
                table.writerow([clip.whereabouts(), label, clip.speaker, clip.text])
    return path


def actors_in(manifest: Path, index: Path) -> list[Actor]:
    if not ((out := manifest.with_suffix("")) / "run.json").exists():
        cueboard.run(manifest, out, method="quick", index=index, labels=LABELS)
    acted = {row.clip.name: row.labels[0] for row in read_manifest(manifest)}
    actors: dict[str | None, Actor] = defaultdict(lambda: defaultdict(list))
    for one in cueboard.open_run(out).predictions:
        reading = TimedLabel(one.labels[0], one.confidence, one.end or 0.0)
        actors[one.speaker][acted[one.name]].append(reading)
    return list(actors.values())


def recordings(actors: Sequence[Actor], mixed: float) -> Iterator[Recording]:
    """Of one to three actors. A clip is of any emotion with the chance `mixed`, else of one."""
    rng = np.random.default_rng(0)
    for _ in range(_RECORDINGS):
        backbones = [actors[n] for n in rng.choice(len(actors), rng.integers(1, 4), replace=False)]
        unused = {label: [one for actor in backbones for one in actor[label]] for label in LABELS}
        mood, readings, seconds = rng.choice(LABELS), [], defaultdict[str, float](float)
        for _ in range(rng.integers(2, 8 * len(backbones))):
            if left := unused[label := rng.choice(LABELS) if rng.random() < mixed else mood]:
                readings.append(left.pop(rng.integers(len(left))))
                seconds[label] += readings[-1].seconds
        yield readings, max(seconds, key=seconds.__getitem__)


def fitted(strings: Sequence[Recording]) -> list[float]:
    found = [(prevailing(readings, str), truth) for readings, truth in strings]
    right = np.array([one.labels[0] == truth for one, truth in found])

    def loss(shifts: Sequence[float]) -> float:
        chances = np.array([one.chance(*shifts) for one, _ in found])
        return float(-np.log(np.where(right, chances, 1 - chances) + 1e-9).mean())

    return list(minimize(loss, [-1.0, 1.0], method="Nelder-Mead").x.round(2).tolist())


def table_row(name: str, strings: Sequence[Recording]) -> Cells:
    found = [(prevailing(readings, str), truth) for readings, truth in strings]
    right = np.array([whole.labels[0] == truth for whole, truth in found])
    chances = np.array([whole.confidence for whole, _ in found])
    gaps = np.bincount(np.minimum(chances * 10, 9).astype(int), chances - right)
    error = np.abs(gaps).sum() / len(right)
    return [name, percent(right.mean()), percent(chances.mean()), f"{error:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--work", type=Path, default=Path("out/long-confidence"), help="resumable")
    arguments = parser.parse_args()
    work, corpus = arguments.work, arguments.shared / "data/crema-d"
    work.mkdir(parents=True, exist_ok=True)
    train, dev = (read_manifest(corpus / f"{part}.csv") for part in ("train", "dev"))
    indexed = manifest_of(train, slice(_INDEXED_ACTORS), work / "indexed.csv")
    cueboard.build_index(indexed, work / "index")
    fitting, testing = (
        actors_in(manifest, work / "index")
        for manifest in (
            manifest_of(train, slice(-_FITTED_ACTORS, None), work / "train.csv"),
            manifest_of(dev, slice(None), work / "dev.csv"),
        )
    )
    kinds = {"one emotion": 0.0, "half of one": 0.6, "any emotions": 1.0}
    shifts = fitted([one for mixed in kinds.values() for one in recordings(fitting, mixed)])
    print("Fitted on train, for a tie and for a unanimous answer:", shifts)
    strings = {name: list(recordings(testing, mixed)) for name, mixed in kinds.items()}
    strings["all"] = [one for own in strings.values() for one in own]
    record("long confidence", (table_row(name, own) for name, own in strings.items()))


if __name__ == "__main__":
    main()

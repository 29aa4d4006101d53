"""Long recordings, put together from CREMA-D's dev clips and read by `quick`."""

import wave
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import numpy as np
from numpy.random import Generator

import cueboard
from cueboard import Prediction
from cueboard.formats.manifest import Row, read_manifest
from cueboard.media.container import probe
from cueboard.media.sound import RATE, read_sound
from tests.harness.corpora import CREMA, Figures
from tests.harness.measured import Measured, measured

GAPS = (0.2, 1.2)  # seconds of silence between clips
_SLACK = 0.2
_TURNS = 30


@dataclass(frozen=True)
class Placed:
    row: Row
    start: float
    end: float


@dataclass(frozen=True)
class Length:
    clips: int
    found: float
    """The share of clips with a timeline entry whose speech lies in that clip alone."""
    accuracy: float
    singly: float
    cost: Measured


def assemble(rows: Iterable[Row], path: Path, seconds: float, rng: Generator) -> list[Placed]:
    placed = []
    with wave.open(str(path), "wb") as stream:
        stream.setparams((1, 2, RATE, 0, "NONE", ""))
        for row in rows:
            assert row.clip.path
            if (start := stream.getnframes() / RATE) >= seconds:
                break
            sound = read_sound(probe(row.clip.path))[:]
            placed.append(Placed(row, start, start + len(sound) / RATE))
            padded = np.pad(sound.clip(-1, 1), (0, round(rng.uniform(*GAPS) * RATE)))
            stream.writeframes((padded * 32767).astype("<i2").tobytes())
    return placed


def entry_of(clip: Placed, timeline: Sequence[Prediction]) -> Prediction | None:
    low, high = clip.start - _SLACK, clip.end + _SLACK
    own = (one for one in timeline if low <= one.speech[0].start and one.speech[-1].end <= high)
    return max(own, key=lambda one: one.speech[-1].end - one.speech[0].start, default=None)


def length(figures: Figures, minutes: int, folder: Path, *flags: str) -> Length:
    rng, rows = np.random.default_rng(minutes), _dev(figures)
    path, out = folder / f"{minutes}.wav", folder / f"{minutes}"
    placed = assemble((rows[n] for n in rng.permutation(len(rows))), path, 60 * minutes, rng)
    index = figures.index("crema-d")
    cost = measured(
        "run", path, "--out", out, "--method=quick", "--index", index, "--labels", CREMA, *flags
    )
    timeline = cueboard.open_run(out).predictions[0].answers
    entries = [entry_of(clip, timeline) for clip in placed]
    alone = {one.name: one.labels[0] for one in figures.run("crema").predictions}
    golds = [clip.row.labels[0] for clip in placed]

    def accuracy(labels: Iterable[str | None]) -> float:
        return float(np.mean([one == gold for one, gold in zip(labels, golds, strict=True)]))

    return Length(
        len(placed),
        sum(map(bool, entries)) / len(placed),
        accuracy(entry.labels[0] if entry else None for entry in entries),
        accuracy(alone.get(clip.row.clip.name) for clip in placed),
        cost,
    )


def pairs(figures: Figures, speakers: int | None, folder: Path, count: int = 10) -> list[float]:
    """For each pair of actors, the share of their utterances that went to the right one."""
    rng, rows = np.random.default_rng(0), _dev(figures)
    actors, talks = sorted({str(row.clip.speaker) for row in rows}), {}
    for number in range(count):
        sides = [[r for r in rows if r.clip.speaker == one] for one in rng.choice(actors, 2, False)]
        orders = [rng.permutation(len(side)) for side in sides]
        turns = (sides[n % 2][orders[n % 2][n // 2]] for n in range(_TURNS))
        path = folder / f"pair {number}.wav"
        talks[path] = assemble(turns, path, 600, rng)
    out = folder / f"pairs of {speakers}"
    run = cueboard.run(
        talks, out, method="quick", index="none", without=["words"], speakers=speakers
    )
    shares = []
    for placed, result in zip(talks.values(), run.predictions, strict=True):
        given = Counter(
            (n % 2, entry.speaker)
            for n, clip in enumerate(placed)
            if (entry := entry_of(clip, result.answers))
        )
        names = permutations([None, *(one.name for one in result.speakers)], 2)
        shares.append(max(given[0, one] + given[1, other] for one, other in names) / len(placed))
    return shares


def _dev(figures: Figures) -> list[Row]:
    return read_manifest(figures.shared / "data/crema-d/dev.csv")

"""Fits the probes that stand in for the landmarker to its scores of FER2013's training faces."""

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from sklearn.kernel_ridge import KernelRidge

from cueboard.core.hardware import find_hardware
from cueboard.core.records import Floats
from cueboard.formats.manifest import read_manifest
from cueboard.media.face_crop import Square
from cueboard.media.face_meter import FaceMeter
from cueboard.media.frames import Frame
from cueboard.media.landmark_meter import LandmarkMeter
from cueboard.media.probe_meter import MARKS, PROBES, ProbeEncoder

SIDE, ENLARGED = 48, 4
SHRINKAGE = 0.25
PROBED = ("clear", "tilt", *MARKS)
HAPPY = 0.3  # the label's share in a smile, as the landmarker takes some snarls for smiles


def askew(random: np.random.Generator) -> Square:
    """As a detector boxes a face: mostly well, and sometimes loosely or at a tilt."""
    x, y, size, roll = random.normal(size=4) * random.choice([0.5, 1.6], p=[0.65, 0.35])
    return Square(
        SIDE / 2 + 2.5 * x, SIDE / 2 + 2.5 * y, SIDE * np.exp(0.03 + size / 10), 11 * roll
    )


def targets(teacher: FaceMeter, frame: Frame, view: Square, happy: bool) -> list[float]:
    """`clear` is whether the face is sharp and frontal enough for its eyes to be measured."""
    found = teacher.measure(frame, (3, 6, SIDE - 6, SIDE - 6))
    scores: dict[str, float] = dict((found.scores if found else {}).items())
    if "smiling" in scores:
        scores["smiling"] = (1 - HAPPY) * scores["smiling"] ** 0.5 + HAPPY * happy
    if scores and found and found.landmarks is not None:
        scores["tilt"] = abs(Square.of_landmarks(found.landmarks).roll - view.roll) / 90
    scores["clear"] = float("eyes_wide" in scores)
    if scores["clear"]:
        scores.setdefault("eyes_closed", 0.0)  # it gives no score for a squint
    return [scores.get(name, np.nan) for name in PROBED]


def examples(manifest: Path, teacher: FaceMeter) -> Iterator[tuple[Floats, Floats, list[float]]]:
    encoder, random = ProbeEncoder(find_hardware("cpu")), np.random.default_rng(0)
    for row in read_manifest(manifest):
        small = np.asarray(cv2.imread(str(row.clip.path)))
        large = cv2.resize(small, None, fx=ENLARGED, fy=ENLARGED, interpolation=cv2.INTER_CUBIC)
        frame, view = Frame(0.0, np.asarray(large, np.uint8), 1 / ENLARGED), askew(random)
        yield *encoder.encode(frame, view), targets(teacher, frame, view, "happy" in row.labels)


def probes(vectors: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Ridge regression of each column on the faces that have a score: weights and intercepts."""
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0)
    scale = (spread + spread.mean() / 2) * np.float32(np.sqrt(len(spread)))
    scaled = (vectors - mean) / scale
    kernel, middles = scaled @ scaled.T, np.nanmean(scores, axis=0)
    duals = np.zeros_like(scores.T)
    for dual, column in zip(duals, (scores - middles).T, strict=True):
        known = np.isfinite(column)
        ridge = KernelRidge(SHRINKAGE, kernel="precomputed")
        dual[known] = ridge.fit(kernel[known][:, known], column[known]).dual_coef_
    weights = (duals @ scaled / scale).astype(np.float16)
    return weights, middles - weights @ mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    shared = parser.parse_args().shared
    teacher = LandmarkMeter(shared / "models/face_landmarker.task")
    found = examples(shared / "data/fer2013/train.csv", teacher)
    # Copied into one table as they come, so that none of torch's buffers is kept.
    first = next(found)
    row = np.dtype([("", np.float32, len(part)) for part in first])
    table = np.fromiter(chain([first], found), row)
    weights, intercepts = probes(table["f0"], table["f2"])
    face = table["f1"].mean(axis=0)
    face /= np.linalg.norm(face)
    np.savez_compressed(PROBES, face=face, names=PROBED, weights=weights, intercepts=intercepts)


if __name__ == "__main__":
    main()

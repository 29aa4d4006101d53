"""Fits the projection that tells voices apart, on CREMA-D's and LibriSpeech's training speakers."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import signal

from cueboard.core.records import Doubles, Floats
from cueboard.formats.manifest import read_manifest
from cueboard.media.activity import SpeechFinder
from cueboard.media.container import probe
from cueboard.media.sound import excerpt, read_sound
from cueboard.media.voiceprint import PROJECTION, Voiceprints

AXES = 128
SHRINKAGE = 0.4
TENTHS = (10, 9, 11)  # a voice played slower or faster is another speaker's


def voices(data: Path) -> Iterator[tuple[str, Floats]]:
    finder = SpeechFinder()
    for corpus, parts in (("crema-d", 1), ("librispeech", 3)):
        for number, row in enumerate(read_manifest(data / corpus / "train.csv")):
            assert row.clip.path
            sound = read_sound(probe(row.clip.path))
            if not (speech := finder.find(sound)):
                continue
            voice = excerpt(sound, speech[0][0], speech[-1][1])
            for tenths in TENTHS if parts > 1 else (10, TENTHS[1 + number // 6 % 2]):
                played = signal.resample_poly(voice, 10, tenths).astype(np.float32)
                for part in np.array_split(played, parts):
                    yield f"{row.clip.speaker} {tenths}", part


def discriminants(features: Doubles, speakers: list[str]) -> Doubles:
    """Linear discriminant analysis, with shrinkage."""
    _, who, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    means = np.array([features[who == one].mean(axis=0) for one in range(len(counts))])
    spread = (residues := features - means[who]).std(axis=0) + 1e-3 * residues.std()
    within = (1 - SHRINKAGE) * np.cov((residues / spread).T) + SHRINKAGE * np.eye(len(spread))
    centres = (means - features.mean(axis=0)) / spread * counts[:, None] ** 0.25
    solved = np.linalg.solve(within, centres.T)
    strengths, axes = (part[..., -AXES:] for part in np.linalg.eigh(centres @ solved))
    return np.asarray(solved @ axes / np.sqrt(strengths) / spread[:, None])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    prints = Voiceprints("cpu")
    heard = [(who, prints.features(voice)) for who, voice in voices(parser.parse_args().data)]
    features = np.array([vector for _, vector in heard], np.float64)
    axes = discriminants(features, [who for who, _ in heard])
    mean = features.mean(axis=0).astype(np.float32)
    np.savez(PROJECTION, mean=mean, axes=(axes / np.abs(axes).max()).astype(np.float16))


if __name__ == "__main__":
    main()

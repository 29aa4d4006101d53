"""Recordings joined from known clips, and how near each quotation starts to its first word.

A clip's first word starts where its own loudness rises, which owes nothing to the aligner or to
the speech detector.
"""

import json
import subprocess
import sys
import wave
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import librosa
import numpy as np
from numpy.random import Generator
from scipy.signal import butter, sosfiltfilt

import cueboard
from cueboard import Prediction, QuoteCitation
from cueboard.core.quotations import bare, places
from cueboard.core.records import Floats
from cueboard.formats.manifest import read_manifest
from cueboard.media.container import probe
from cueboard.media.sound import RATE, read_sound

CORPORA = {
    "CREMA-D": "crema-d/dev.csv",
    "LibriSpeech": "librispeech/whole.csv",
    "nEMO": "nemo/dev.csv",
}
NEAR = 0.3
_SECONDS = (12, 20, 28, 12, 20, 28, 60)  # at most, of each recording with each kind of gap
_CLIPS = 40  # of a corpus without text, as each is transcribed alone


class Said(NamedTuple):
    text: str
    sound: Floats
    start: float
    end: float


class Joined(NamedTuple):
    path: Path
    texts: list[str]
    starts: list[float]


class Timed(NamedTuple):
    errors: list[float]
    """Seconds, of each quotation that starts a clip; infinite if it has no time."""

    @property
    def near(self) -> float:
        return float(np.mean(np.abs(self.errors) <= NEAR))


def clips_of(manifest: Path, folder: Path) -> list[Said]:
    """Where a corpus has no text, a clip's is what Whisper hears in it alone."""
    rows = read_manifest(manifest)
    clips = [rows[n].clip for n in np.random.default_rng(0).permutation(len(rows))]
    clips = clips[: 5 * _CLIPS if clips[0].text else _CLIPS]
    paths, texts = [one.path for one in clips if one.path], [one.text or "" for one in clips]
    if not all(texts):
        texts = [one.transcript for one in _run([{"path": str(one)} for one in paths], folder)]
    sounds = (read_sound(probe(path))[:] for path in paths)
    return [
        Said(text, sound, *edges)
        for text, sound in zip(texts, sounds, strict=True)
        if text and (edges := _loud_part(sound))
    ]


def join(clips: Sequence[Said], folder: Path) -> list[Joined]:
    rng = np.random.default_rng(0)
    return [
        _joined(clips, folder / f"{number} {tight}.wav", seconds, rng, tight=tight)
        for number, seconds in enumerate(_SECONDS)
        for tight in (True, False)
    ]


def timed(recordings: Sequence[Joined], folder: Path, *, given: bool) -> Timed:
    rows = [{"path": str(one.path), "text": " ".join(one.texts) * given} for one in recordings]
    found = [
        error
        for one, result in zip(recordings, _run(rows, folder), strict=True)
        for error in _errors(one, result)
    ]
    return Timed([error for error in found if error is not None])


def _run(rows: Sequence[dict[str, str]], folder: Path) -> list[Prediction]:
    folder.mkdir(parents=True, exist_ok=True)
    manifest, out = folder / "rows.jsonl", folder / "run"
    manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
    flags = ["--out", str(out), "--method=quick"]
    subprocess.run([sys.executable, "-m", "cueboard", "run", manifest, *flags], check=True)
    return list(cueboard.open_run(out).predictions)


def _loud_part(sound: Floats) -> tuple[float, float] | None:
    """From the first to the last 60 ms that stand well above the room's noise."""
    above_hum = sosfiltfilt(butter(4, 150, "high", fs=RATE, output="sos"), sound)
    rms = librosa.feature.rms(y=above_hum, frame_length=640, hop_length=RATE // 100)[0]
    level = 20 * np.log10(rms + 1e-6)
    least = max(level.max() - 25, (np.percentile(level, 10) + level.max()) / 2 - 3)
    loud = np.flatnonzero(np.convolve(level > least, np.ones(6), "valid") == 6)
    return (loud[0] / 100, (loud[-1] + 6) / 100) if loud.size else None


def _joined(
    clips: Sequence[Said], path: Path, seconds: float, rng: Generator, *, tight: bool
) -> Joined:
    """`tight` leaves 0.16 s between the clips' words, which the detector takes for no pause."""
    joined, whole = Joined(path, [], []), np.zeros(0, np.float32)
    for clip in (clips[n] for n in rng.permutation(len(clips))):
        cut = max(0.0, clip.start - 0.08) if tight else 0.0
        sound = clip.sound[round(cut * RATE) : round((clip.end + 0.08) * RATE) if tight else None]
        sound = np.pad(sound, (0, 0 if tight else round(rng.uniform(0.2, 1.2) * RATE)))
        if whole.size + sound.size <= seconds * RATE:
            joined.texts.append(clip.text)
            joined.starts.append(whole.size / RATE + clip.start - cut)
            whole = np.concatenate([whole, sound])
    with wave.open(str(path), "wb") as stream:
        stream.setparams((1, 2, RATE, 0, "NONE", ""))
        stream.writeframes((whole.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return joined


def _errors(joined: Joined, result: Prediction) -> Iterator[float | None]:
    """A quotation starts a clip if its first word is the clip's, going by the text alone."""
    known = [bare(text).split() for text in joined.texts]
    firsts = dict(zip(np.cumsum([0, *map(len, known)]).tolist(), joined.starts, strict=False))
    words: list[str] = []
    quoted: dict[int, QuoteCitation] = {}
    for answer in result.answers:
        cited = [one.citation for one in answer.board if not one.cites_earlier_turn]
        own = [one for one in cited if isinstance(one, QuoteCitation)]
        for one, at in zip(own, places([c.quote for c in own], answer.transcript), strict=True):
            assert at
            quoted[len(words) + len(bare(answer.transcript[: at[0]]).split())] = one
        words += bare(answer.transcript).split()
    matcher = SequenceMatcher(None, words, [word for one in known for word in one], False)
    # A misheard first word still starts its clip.
    same = {
        begin + n: there + n
        for kind, begin, end, there, _ in matcher.get_opcodes()
        for n in range({"equal": end - begin, "replace": 1}.get(kind, 0))
    }
    for place, one in quoted.items():
        if (true := firsts.get(same.get(place, -1))) is None:
            yield None
        else:
            yield np.inf if one.start is None else one.start - true

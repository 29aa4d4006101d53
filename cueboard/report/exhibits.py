"""The files that a clip's page shows: something to play, its frames, and its plots."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from cueboard.media.container import Recording, probe
from cueboard.media.frames import Frame, frames_at, sample_frames
from cueboard.media.observations import Box
from cueboard.media.playable import write_sound, write_video
from cueboard.media.sound import Sound, read_sound
from cueboard.media.still import read_still
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.report.plot import Plot, plot
from cueboard.sources.board import FrameCitation

_LONGEST_SIDE = 480


@dataclass(frozen=True)
class ShownFrame:
    number: int
    time: float
    file: str
    size: tuple[int, int]
    """Of the full-size frame, in which the boxes are measured."""
    boxes: list[Box]
    cited_by: list[str]


@dataclass(frozen=True)
class Exhibits:
    video: str | None = None
    sound: str | None = None
    offset: float = 0.0
    """The time in the recording at which they start."""
    is_part: bool = False
    unplayable: bool = False
    """True if it has a picture that browsers cannot play."""
    frames: list[list[ShownFrame]] = field(default_factory=list)
    plots: list[Plot | None] = field(default_factory=list)
    """Like `frames`, one for each segment."""


class Exhibitor:
    """One file, decoded once for all of its clips. It gives out only what the run read of it."""

    def __init__(self, path: Path, without: Collection[str]) -> None:
        self._still, self._sees = read_still(path), "picture" not in without
        self._recording = None if self._still else probe(path)
        self._sound: Sound = np.zeros(0, np.float32)
        if self._recording and "sound" not in without:
            self._sound = read_sound(self._recording)

    def write(self, result: Prediction | Failure, stem: Path) -> Exhibits:
        answers, sound = result.answers, self._sound
        if self._recording is None:
            stills = [self._still] if self._still and self._sees else []
            return Exhibits(frames=[_shown(stills, answers[0], stem, every=True)], plots=[None])
        recording = self._recording if self._sees else replace(self._recording, video=None)
        start = result.start or 0.0
        end = result.end if result.end and result.end < round(recording.duration, 3) else math.inf
        video = write_video(recording, sound, stem, start, end)
        frames = [
            _frames(recording, answer, stem.with_name(f"{stem.name}-{part}"), every=video is None)
            for part, answer in enumerate(answers)
        ]
        return Exhibits(
            video=video.name if video else None,
            sound=write_sound(sound, stem, start, end).name if sound.size else None,
            offset=start,
            is_part=start > 0 or end < math.inf,
            unplayable=video is None and any(frames),
            frames=frames,
            plots=[_plot(sound, answer) for answer in answers],
        )


def _frames(
    recording: Recording, answer: Prediction, stem: Path, *, every: bool
) -> list[ShownFrame]:
    if not (every or any(isinstance(claim.citation, FrameCitation) for claim in answer.board)):
        return []
    start, end = answer.start or 0.0, answer.end or 0.0
    if frames := sample_frames(recording, start, end):
        peaks = [shot.time for shot in answer.frames[len(frames) :]]
        frames += frames_at(recording, start, end, peaks)
    return _shown(frames, answer, stem, every=every)


def _shown(frames: list[Frame], answer: Prediction, stem: Path, *, every: bool) -> list[ShownFrame]:
    shown = []
    for number, frame in enumerate(frames):
        cited = {
            claim.id: claim.citation.box
            for claim in answer.board
            if isinstance(claim.citation, FrameCitation) and claim.citation.frame == number
        }
        if not (cited or every):
            continue
        image = Image.fromarray(frame.pixels)
        width, height = np.multiply(image.size, frame.scale).round().astype(int).tolist()
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        image.save(target := stem.with_name(f"{stem.name}-{number}.jpg"), quality=80)
        boxes = list(dict.fromkeys(box for box in cited.values() if box))
        shown.append(ShownFrame(number, frame.time, target.name, (width, height), boxes, [*cited]))
    return sorted(shown, key=lambda frame: frame.time)


def _plot(sound: Sound, answer: Prediction) -> Plot | None:
    return plot(sound, answer.start or 0.0, answer.end or 0.0, answer.speech)

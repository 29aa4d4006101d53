"""Remembering what a patch cannot change, so that only what depends on it runs again."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from cueboard.backbone.remembered import FORMAT, remembered
from cueboard.core.recent import Recent
from cueboard.core.records import digest
from cueboard.index.encoders import Encoders
from cueboard.index.entry import Vectors
from cueboard.media.face_actions import Moment
from cueboard.media.face_reader import FaceReader
from cueboard.media.face_track import ChosenFace
from cueboard.media.frames import Frame
from cueboard.media.models import MediaModels
from cueboard.media.observations import Box, Speech
from cueboard.media.opened import OpenedClip
from cueboard.media.segments import Segment, Stretch
from cueboard.media.signals import SignalReader, Signals
from cueboard.media.sound import Sound, SoundFile
from cueboard.pipeline.models import Models, peaks_wanted

_MOST_SEGMENTS = 5_000  # at up to 270 KB of vectors each


class RememberingFaces(FaceReader):
    def __init__(self, models: MediaModels) -> None:
        super().__init__(models)
        self._recent = Recent(100 * _MOST_SEGMENTS)

    def find(self, opened: OpenedClip, frame: Frame) -> list[Box]:
        find = super().find
        return self._recent.get((opened.file, frame.time), lambda: find(opened, frame))

    def track(self, opened: OpenedClip, segment: Segment, face: ChosenFace) -> list[Moment]:
        track = super().track
        key = (opened.file, segment, *face.shots)
        return self._recent.get(key, lambda: track(opened, segment, face))


class RememberingReader(SignalReader):
    _REMEMBERED, _FACES = 100 * _MOST_SEGMENTS, RememberingFaces

    def find_speech(self, sound: Sound) -> list[Stretch]:
        find = super().find_speech
        if isinstance(sound, SoundFile):
            return find(sound)
        return self._recent.get(digest(sound), lambda: find(sound))

    def measure(self, opened: OpenedClip, segment: Segment) -> tuple[Speech, ...]:
        measure = super().measure
        return self._recent.get((opened.file, segment), lambda: measure(opened, segment))


class RememberingEncoders(Encoders):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._recent = Recent(_MOST_SEGMENTS)

    def encode(self, signals: Signals, channels: Iterable[str], description: str) -> Vectors:
        encode = super().encode
        key = (signals.opened.file, signals.segment, signals.transcript, description, *channels)
        return self._recent.get(key, lambda: encode(signals, channels, description))


def remembering(models: Models, answers: sqlite3.Connection | None = None) -> Models:
    """Without `answers`, as in a Ray worker, they are kept in memory."""
    if answers is None:
        answers = sqlite3.connect(":memory:")
        answers.execute(FORMAT.tables)
    # Roles that share a model share its wrapper too, and so its measured biases.
    settings, precision = models.settings, models.hardware.precision
    wrapped = {
        backbone: remembered(backbone, models.used[role], precision, settings.max_pixels, answers)
        for role, backbone in models.backbones.items()
    }
    return replace(
        models,
        backbones={role: wrapped[backbone] for role, backbone in models.backbones.items()},
        reader=RememberingReader(
            models.media_models, settings.without, settings.speakers, peaks=peaks_wanted(settings)
        ),
        encoders_kind=RememberingEncoders,
    )

"""The models that find speech, faces and words. Each loads when it is first needed."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from cueboard.core.errors import starting
from cueboard.core.hardware import Hardware
from cueboard.core.hub import ModelFiles, fetch
from cueboard.core.records import ModelUsed
from cueboard.media.activity import SpeechFinder
from cueboard.media.detectors import FaceDetector, open_detector
from cueboard.media.face_meter import FaceMeter
from cueboard.media.face_meters import open_meter
from cueboard.media.probe_meter import ProbeMeter
from cueboard.media.voiceprint import Voiceprints
from cueboard.media.whisper import OPENAI_WHISPER, OpenAIWhisper, Transcriber, Whisper

log = logging.getLogger(__name__)


@dataclass
class MediaModels:
    hardware: Hardware
    detector_name: str
    transcriber_name: str
    language: str | None = None
    earlier: Mapping[str, ModelUsed] = field(default_factory=dict)
    """A resumed run's models, which take the place of those named."""
    models: Path | None = None
    """A folder that is searched first for single-file models."""

    @cached_property
    def finder(self) -> SpeechFinder:
        with starting():
            return SpeechFinder()

    @cached_property
    def voiceprints(self) -> Voiceprints:
        return Voiceprints(self.hardware.device)

    @cached_property
    def face_probes(self) -> ProbeMeter:
        return ProbeMeter(self.hardware)

    @cached_property
    def detector(self) -> FaceDetector:
        kept = self.earlier.get("faces")
        with starting():
            choice = kept.name if kept else self.detector_name
            detector = open_detector(choice, self.models, self.face_probes.is_face)
        if kept and kept.revision != detector.revision:
            log.warning(
                "%s is another version than the run's, so it may find other faces.", kept.name
            )
        return detector

    @cached_property
    def second_detector(self) -> FaceDetector:
        """For a stored box that the run's own no longer finds. The cascades now pass over blurred
        profiles along with light switches, and only YuNet tells those apart."""
        with starting():
            return open_detector("auto", self.models, lambda frame, box: True)

    @cached_property
    def face_meter(self) -> FaceMeter:
        kept = self.earlier.get("face_meter")
        with starting():
            return open_meter(kept.name if kept else None, self.models) or self.face_probes

    @cached_property
    def transcriber(self) -> Transcriber:
        if self._whisper_files:
            return Whisper(self._whisper_files, self.hardware, self.language)
        checkpoint = self._wanted.name.removeprefix(OPENAI_WHISPER)
        return OpenAIWhisper(checkpoint, self.hardware.device, self.language)

    def load(self) -> dict[str, ModelUsed]:
        """Loads them now, so that a fault shows before any clip is read."""
        _ = self.transcriber
        revision = self._whisper_files.revision if self._whisper_files else ""
        return {
            "faces": ModelUsed(name=self.detector.name, revision=self.detector.revision),
            "face_meter": ModelUsed(name=self.face_meter.name, revision=self.face_meter.revision),
            "transcriber": ModelUsed(name=self._wanted.name, revision=revision),
            "speech": ModelUsed(name="silero-vad", revision=version("silero-vad")),
        }

    def loaded_later(self) -> dict[str, ModelUsed]:
        """Only a long recording needs voiceprints, so `load` leaves them out."""
        return {"voiceprints": self.voiceprints.used} if "voiceprints" in vars(self) else {}

    @property
    def _wanted(self) -> ModelUsed:
        return self.earlier.get("transcriber") or ModelUsed(name=self.transcriber_name, revision="")

    @cached_property
    def _whisper_files(self) -> ModelFiles | None:
        if self._wanted.name.startswith(OPENAI_WHISPER):
            return None
        return fetch(self._wanted.name, self._wanted.revision or None)

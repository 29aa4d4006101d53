"""Choosing the best meter of faces that this machine can have."""

from pathlib import Path

from cueboard.core.model_file import models_folder
from cueboard.media.face_meter import FaceMeter
from cueboard.media.landmark_meter import LandmarkMeter


def open_meter(name: str | None, models: Path | None = None) -> FaceMeter | None:
    """`name` is that of the meter which a run already uses."""
    folder = models_folder(models)
    if name in (None, LandmarkMeter.name) and folder and (folder / "face_landmarker.task").exists():
        return LandmarkMeter(folder / "face_landmarker.task")
    return None

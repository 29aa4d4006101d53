"""Getting the landmarker, which is the best meter of faces, where it can be had."""

import logging
from pathlib import Path

from cueboard.core.downloads import DownloadError
from cueboard.core.model_file import VARIABLE, WebFile, models_folder
from cueboard.media.face_meter import FaceMeter
from cueboard.media.landmark_meter import LandmarkMeter

log = logging.getLogger(__name__)

LANDMARKER = WebFile(
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/"
    "face_landmarker.task",
    "face_landmarker.task",
    "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
    "CUEBOARD_LANDMARKER_URL",
)


def open_meter(name: str | None, models: Path | None = None) -> FaceMeter | None:
    """`name` is that of the meter which a run already uses, and must keep."""
    if name not in (None, LandmarkMeter.name):
        return None
    try:
        return LandmarkMeter(LANDMARKER.find(models_folder(models), insist=name is not None))
    except DownloadError:
        if name:
            raise
    log.warning(
        "The face landmarker could not be downloaded, so less is said of faces. To try again, "
        "delete %s; or put %s in a folder, and name that in %s.",
        LANDMARKER.failure_mark,
        LANDMARKER.repository,
        VARIABLE,
    )
    return None

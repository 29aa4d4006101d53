"""Face boxes, by YuNet or by the cascades that ship with OpenCV."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Protocol

import cv2
import numpy as np

from cueboard.core.downloads import DownloadError
from cueboard.core.errors import SetupError, is_out_of_memory
from cueboard.core.model_file import VARIABLE, ModelFile, models_folder
from cueboard.core.records import Picture, digest
from cueboard.media.frames import Frame
from cueboard.media.observations import Box

log = logging.getLogger(__name__)

YUNET = ModelFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
SEARCH_SIDE = 640
# Overlapping detections of one face. A collar can get 20.
_FAINT_MATCH, _WEAK_MATCH, _SURE_MATCH = 2, 7, 30

Search = Literal["usual", "frontal", "faint"]
"""For the cascades, `frontal` spares the profiles, and `faint` tests many more boxes."""
FaceTest = Callable[[Frame, Box], bool]


class FaceDetector(Protocol):
    name: str
    revision: str
    misses_tilted: bool

    def detect(self, picture: Picture, search: Search = "usual") -> list[Box]: ...


class YuNet:
    misses_tilted = False

    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        try:
            self.revision = digest(path.read_bytes())
            size = (SEARCH_SIDE, SEARCH_SIDE)
            with _quietly():  # it warns of a target that it has set itself
                self._network = cv2.FaceDetectorYN.create(str(path), "", size, score_threshold=0.7)
        except (OSError, cv2.error) as error:
            if is_out_of_memory(error):
                raise
            raise SetupError(
                f"{path} is not a readable YuNet model; set face_detector to its .onnx file, "
                'or to "auto", "yunet" or "cascades"'
            ) from error

    def detect(self, picture: Picture, search: Search = "usual") -> list[Box]:
        # Some YuNet exports take one input size only.
        canvas = np.zeros((SEARCH_SIDE, SEARCH_SIDE, 3), np.uint8)
        canvas[: picture.shape[0], : picture.shape[1]] = picture[..., ::-1]
        found = self._network.detect(canvas)[1]
        return [] if found is None else [_box(row) for row in found]


@contextmanager
def _quietly() -> Iterator[None]:
    usual = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(usual)


def untested(frame: Frame, box: Box) -> bool:
    """What nothing can test is not taken for a face."""
    return False


class Cascades:
    """They see faces in collars and light switches, so a doubtful box must pass `is_face`."""

    name = "cascades"
    revision = cv2.__version__
    misses_tilted = True

    def __init__(self, is_face: FaceTest = untested) -> None:
        self._is_face = is_face
        folder = Path(cv2.__file__).parent / "data"
        self._frontal = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        self._profile = cv2.CascadeClassifier(str(folder / "haarcascade_profileface.xml"))

    def detect(self, picture: Picture, search: Search = "usual") -> list[Box]:
        least = _FAINT_MATCH if search == "faint" else _WEAK_MATCH
        if (boxes := self._search(self._frontal, picture, least)) or search == "frontal":
            return boxes
        if boxes := self._search(self._profile, picture, least):
            return boxes
        # The profile cascade knows only one side of the head.
        mirrored = self._search(self._profile, np.ascontiguousarray(picture[:, ::-1]), least)
        return [(picture.shape[1] - x - w, y, w, h) for x, y, w, h in mirrored]

    def _search(self, cascade: cv2.CascadeClassifier, picture: Picture, least: int) -> list[Box]:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        found, matches = cascade.detectMultiScale2(grey, 1.1, least - 1, minSize=(32, 32))
        return [
            box
            for box, count in zip(map(_box, found), matches, strict=True)
            if count >= _SURE_MATCH or self._is_face(Frame(0.0, picture, 1.0), box)
        ]


def open_detector(
    choice: str, models: Path | None = None, is_face: FaceTest = untested
) -> FaceDetector:
    """`choice` is "auto", "yunet", "cascades" or the path of a YuNet file."""
    folder = models_folder(models)
    if choice == "cascades":
        return Cascades(is_face)
    if choice not in ("auto", "yunet"):
        return YuNet(choice, Path(choice).expanduser())
    try:
        return YuNet("yunet", YUNET.find(folder, insist=choice == "yunet"))
    except DownloadError:
        if choice == "yunet":
            raise
    log.warning(
        "YuNet could not be downloaded, so faces are found with OpenCV's cascades. To try again, "
        'set face_detector = "yunet"; or put %s from %s in a folder, and name that in %s.',
        YUNET.name,
        YUNET.repository,
        VARIABLE,
    )
    return Cascades(is_face)


def _box(row: object) -> Box:
    x, y, w, h = (round(float(value)) for value in np.asarray(row)[:4])
    return x, y, w, h

"""Face boxes, by YuNet or by the cascades that ship with OpenCV."""

import logging
from pathlib import Path
from typing import Protocol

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
_SEARCH_SIDE = 640
_THUMBNAIL_SIDE = 128
_WEAK_MATCH, _STRONG_MATCH = 7, 14  # overlapping detections of one face


class FaceDetector(Protocol):
    name: str
    revision: str

    def detect(self, picture: Picture) -> list[Box]: ...


class YuNet:
    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        try:
            self.revision = digest(path.read_bytes())
            size = (_SEARCH_SIDE, _SEARCH_SIDE)
            self._network = cv2.FaceDetectorYN.create(str(path), "", size, score_threshold=0.7)
        except (OSError, cv2.error) as error:
            if is_out_of_memory(error):
                raise
            raise SetupError(
                f"{path} is not a readable YuNet model; set face_detector to its .onnx file, "
                'or to "auto", "yunet" or "cascades"'
            ) from error

    def detect(self, picture: Picture) -> list[Box]:
        # Some YuNet exports take one input size only.
        canvas = np.zeros((_SEARCH_SIDE, _SEARCH_SIDE, 3), np.uint8)
        canvas[: picture.shape[0], : picture.shape[1]] = picture[..., ::-1]
        found = self._network.detect(canvas)[1]
        return [] if found is None else [_box(row) for row in found]


class Cascades:
    name = "cascades"
    revision = cv2.__version__

    def __init__(self) -> None:
        folder = Path(cv2.__file__).parent / "data"
        self._frontal = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        self._profile = cv2.CascadeClassifier(str(folder / "haarcascade_profileface.xml"))

    def detect(self, picture: Picture) -> list[Box]:
        if boxes := _search(self._frontal, picture) or _search(self._profile, picture):
            return boxes
        # The profile cascade knows only one side of the head.
        mirrored = _search(self._profile, np.ascontiguousarray(picture[:, ::-1]))
        return [(picture.shape[1] - x - w, y, w, h) for x, y, w, h in mirrored]


def _search(cascade: cv2.CascadeClassifier, picture: Picture) -> list[Box]:
    """Cascades see faces in door frames and collars, so a weak match must have skin's hue."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    found, matches = cascade.detectMultiScale2(grey, 1.1, _WEAK_MATCH - 1, minSize=(32, 32))
    return [
        box
        for box, count in zip(map(_box, found), matches, strict=True)
        if count >= _STRONG_MATCH or _is_warm(picture, box)
    ]


def _is_warm(picture: Picture, box: Box) -> bool:
    x, y, w, h = box
    middle = picture[y + h // 4 : y + 3 * h // 4, x + w // 4 : x + 3 * w // 4]
    _, red, blue = cv2.cvtColor(middle, cv2.COLOR_RGB2YCrCb).astype(int).transpose(2, 0, 1)
    return bool(np.mean(red - blue > 8) >= 0.5)


def open_detector(choice: str, models: Path | None = None) -> FaceDetector:
    """`choice` is "auto", "yunet", "cascades" or the path of a YuNet file."""
    folder = models_folder(models)
    if choice == "cascades":
        return Cascades()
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
    return Cascades()


def find_faces(detector: FaceDetector, frame: Frame) -> list[Box]:
    """Boxes in the upright full-size frame, largest first."""
    height, width = frame.pixels.shape[:2]
    shrink = max(1.0, max(height, width) / _SEARCH_SIDE)
    size = (max(1, round(width / shrink)), max(1, round(height / shrink)))
    small = np.asarray(cv2.resize(frame.pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    boxes = []
    for x, y, w, h in detector.detect(small):
        corners = np.clip(np.array([x, y, x + w, y + h]) * shrink, 0, [width, height] * 2)
        left, top, right, bottom = (int(value * frame.scale) for value in corners)
        if right > left and bottom > top:
            boxes.append((left, top, right - left, bottom - top))
    return sorted(boxes, key=lambda box: (-box[2] * box[3], box))


def find_still_faces(detector: FaceDetector, frame: Frame) -> list[Box]:
    """Face corpora come cropped so tightly that detectors, which need a margin, find nothing."""
    height, width = frame.pixels.shape[:2]
    whole = [(0, 0, round(width * frame.scale), round(height * frame.scale))]
    squarish = max(height, width) <= 1.4 * min(height, width)
    if squarish and max(height, width) <= _THUMBNAIL_SIDE:
        return whole if frame.pixels.std(axis=(0, 1)).max() > 1 else []
    if (found := find_faces(detector, frame)) or not squarish:
        return found
    margin = (max(height, width) // 3,) * 2
    padded = Frame(0.0, np.pad(frame.pixels, (margin, margin, (0, 0)), mode="edge"), 1.0)
    return whole if any(box[2] > width / 2 for box in find_faces(detector, padded)) else []


def crop_face(frame: Frame, box: Box, margin: float) -> Picture:
    x, y, w, h = (value / frame.scale for value in box)
    reach = max(w, h) * (0.5 + margin)
    rows = slice(max(0, round(y + h / 2 - reach)), round(y + h / 2 + reach))
    columns = slice(max(0, round(x + w / 2 - reach)), round(x + w / 2 + reach))
    return np.ascontiguousarray(frame.pixels[rows, columns])


def _box(row: object) -> Box:
    x, y, w, h = (round(float(value)) for value in np.asarray(row)[:4])
    return x, y, w, h

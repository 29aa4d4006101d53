"""Finding faces in a frame, and looking harder where none is found at first."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from math import ceil

import cv2
import numpy as np

from cueboard.core.records import Doubles, Picture
from cueboard.media.detectors import SEARCH_SIDE, FaceDetector, FaceTest, Search, untested
from cueboard.media.frames import Frame
from cueboard.media.observations import Box

_THUMBNAIL_SIDE = 128
_DIM = 128  # a frame with nothing brighter is searched again, lightened
_GAMMA = 0.6
_TILTS = (25, -25, 50, -50)  # degrees; the cascades allow about 15 either way
_ZOOM = 1.3  # so that the cascades find a face of 25 pixels
_TILE_OVERLAP = 96  # pixels: more than a face that is too small for the first search


def find_faces(detector: FaceDetector, frame: Frame) -> list[Box]:
    """Boxes in the upright full-size frame, largest first."""
    if faces := _plain(detector, frame):
        return faces
    if _brightest(frame) < _DIM and (faces := _plain(detector, frame := _lightened(frame))):
        return faces
    # Coarsely, since a video may have many frames with no face.
    return _tilted(detector, frame, _TILTS[:2], SEARCH_SIDE // 2) if detector.misses_tilted else []


def find_still_faces(
    detector: FaceDetector, frame: Frame, is_face: FaceTest = untested
) -> list[Box]:
    """Face corpora come cropped so tightly that detectors, which need a margin, find nothing.

    As a last resort, `is_face` is asked whether the whole picture is one.
    """
    height, width = frame.pixels.shape[:2]
    whole = [(0, 0, round(width * frame.scale), round(height * frame.scale))]
    squarish = max(height, width) <= 1.4 * min(height, width)
    if squarish and max(height, width) <= _THUMBNAIL_SIDE:
        return whole if frame.pixels.std(axis=(0, 1)).max() > 1 else []
    if faces := _plain(detector, frame):
        return faces
    if squarish:
        margin = (max(height, width) // 3,) * 2
        padded = Frame(0.0, np.pad(frame.pixels, (margin, margin, (0, 0)), mode="edge"), 1.0)
        if any(box[2] > width / 2 for box in _plain(detector, padded)):
            return whole
    light = _lightened(frame)
    return (
        _tilted(detector, light, (0, *_TILTS), SEARCH_SIDE)
        or _plain(detector, light, "faint")
        or (_tiled(detector, light) if max(height, width) > SEARCH_SIDE else [])
        or (whole if squarish and is_face(frame, whole[0]) else [])
    )


def crop_face(frame: Frame, box: Box, margin: float) -> Picture:
    x, y, w, h = (value / frame.scale for value in box)
    reach = max(w, h) * (0.5 + margin)
    rows = slice(max(0, round(y + h / 2 - reach)), round(y + h / 2 + reach))
    columns = slice(max(0, round(x + w / 2 - reach)), round(x + w / 2 + reach))
    return np.ascontiguousarray(frame.pixels[rows, columns])


def _plain(detector: FaceDetector, frame: Frame, search: Search = "usual") -> list[Box]:
    small, shrink = _shrunk(frame, SEARCH_SIDE)
    return _in_frame(np.reshape(detector.detect(small, search), (-1, 4)), shrink, frame)


def _tilted(detector: FaceDetector, frame: Frame, tilts: Iterable[int], side: int) -> list[Box]:
    """Each box is upright, and has the centre and size of the tilted one."""
    small, shrink = _shrunk(frame, side)
    height, width = small.shape[:2]
    side = min(side, round(np.hypot(height, width)))  # room for the corners, where there is any
    for degrees in tilts:
        turn = np.asarray(cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1), np.float64)
        turn[:, 2] += ((side - width) / 2, (side - height) / 2)
        if faces := _in_frame(_seen_through(detector, small, turn, side), shrink, frame):
            return faces
    return []


def _tiled(detector: FaceDetector, frame: Frame) -> list[Box]:
    starts = (
        np.linspace(0, spare, 1 + ceil(spare / (SEARCH_SIDE - _TILE_OVERLAP)))
        for spare in np.maximum(0, np.multiply(frame.pixels.shape[:2], _ZOOM) - SEARCH_SIDE)
    )
    views = (np.array([[_ZOOM, 0, -left], [0, _ZOOM, -top]]) for top, left in product(*starts))
    found = [_seen_through(detector, frame.pixels, view, SEARCH_SIDE) for view in views]
    boxes = _in_frame(np.concatenate(found), 1.0, frame)
    return [boxes[n] for n in cv2.dnn.NMSBoxes(boxes, [float(b[2]) for b in boxes], 0, 0.2)]


def _seen_through(detector: FaceDetector, picture: Picture, view: Doubles, side: int) -> Doubles:
    """The boxes found in an affine view, in the picture's own pixels."""
    seen = cv2.warpAffine(picture, view, (side, side), borderMode=cv2.BORDER_REPLICATE)
    boxes = np.reshape(detector.detect(np.asarray(seen, np.uint8), "frontal"), (-1, 4))
    centres = (boxes[:, :2] + boxes[:, 2:] / 2 - view[:, 2]) @ np.linalg.inv(view[:, :2]).T
    sizes = boxes[:, 2:] / np.hypot(*view[0, :2])
    return np.hstack([centres - sizes / 2, sizes])


def _in_frame(found: Doubles, shrink: float, frame: Frame) -> list[Box]:
    height, width = frame.pixels.shape[:2]
    boxes = []
    for x, y, w, h in found:
        corners = np.clip(np.array([x, y, x + w, y + h]) * shrink, 0, [width, height] * 2)
        left, top, right, bottom = (int(value * frame.scale) for value in corners)
        if right > left and bottom > top:
            boxes.append((left, top, right - left, bottom - top))
    return sorted(boxes, key=lambda box: (-box[2] * box[3], box))


def _shrunk(frame: Frame, side: int) -> tuple[Picture, float]:
    height, width = frame.pixels.shape[:2]
    shrink = max(1.0, max(height, width) / side)
    size = (max(1, round(width / shrink)), max(1, round(height / shrink)))
    small = cv2.resize(frame.pixels, size, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8), shrink


def _brightest(frame: Frame) -> float:
    return float(np.percentile(frame.pixels[::4, ::4], 99.5))


def _lightened(frame: Frame) -> Frame:
    """The gamma lifts a face that is in shadow before a bright window."""
    levels = 255 * np.minimum(1, np.arange(256) / max(_brightest(frame), 16)) ** _GAMMA
    return replace(frame, pixels=levels.astype(np.uint8)[frame.pixels])

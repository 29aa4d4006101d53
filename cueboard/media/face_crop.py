"""Cutting a face out of a frame with its eyes level."""

from typing import NamedTuple

import cv2
import numpy as np

from cueboard.core.records import Floats, Picture
from cueboard.media.frames import Frame
from cueboard.media.observations import Box

_EYE_CORNERS = [33, 263]  # the outer ones, among MediaPipe's landmarks


class Square(NamedTuple):
    """A face's centre and size in the full-size frame, and its tilt clockwise in degrees."""

    x: float
    y: float
    side: float
    roll: float = 0.0

    @classmethod
    def of_box(cls, box: Box) -> Square:
        x, y, width, height = box
        return cls(x + width / 2, y + height / 2, max(width, height))

    @classmethod
    def of_landmarks(cls, landmarks: Floats) -> Square:
        points = landmarks[:, 0] + 1j * landmarks[:, 1]
        left, right = points[_EYE_CORNERS]
        turn = np.exp(1j * np.angle(right - left))
        level = points / turn
        low, high = (complex(end(level.real), end(level.imag)) for end in (np.min, np.max))
        centre, size = (low + high) / 2 * turn, high - low
        return cls(centre.real, centre.imag, max(size.real, size.imag), np.angle(turn, deg=True))

    def box(self, like: Box) -> Box:
        """In the shape of a detector's box."""
        width, height = (side * self.side / max(like[2:]) for side in like[2:])
        return round(self.x - width / 2), round(self.y - height / 2), round(width), round(height)

    def is_in(self, box: Box) -> bool:
        """Detectors draw the same face in boxes of different shapes."""
        other = Square.of_box(box)
        near = np.hypot(self.x - other.x, self.y - other.y) < other.side / 3
        return bool(near and 0.6 < self.side / other.side < 1.6)

    def to_frame(self, margin: float, pixels: int) -> Floats:
        """The affine map from its crop to the full-size frame."""
        step = self.side * (1 + 2 * margin) / pixels
        matrix = cv2.getRotationMatrix2D((pixels / 2, pixels / 2), -float(self.roll), float(step))
        shift = [[0, 0, self.x - pixels / 2], [0, 0, self.y - pixels / 2]]
        return np.asarray(matrix + shift, np.float32)


def aligned(frame: Frame, face: Square, margin: float, pixels: int) -> Picture:
    """`margin` is a share of the face's side."""
    # warpAffine cannot average, so a large face is cut out larger and then shrunk.
    large = pixels * max(1, round(face.side * (1 + 2 * margin) / frame.scale / pixels))
    crop = cv2.warpAffine(
        frame.pixels,
        face.to_frame(margin, large) / frame.scale,
        (large, large),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    return np.asarray(cv2.resize(crop, (pixels, pixels), interpolation=cv2.INTER_AREA), np.uint8)

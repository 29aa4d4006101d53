"""MediaPipe's face landmarker, run by OpenCV: landmarks, and blendshapes from those."""

import threading
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np

from cueboard.core.records import Floats, Picture, digest
from cueboard.media.face_crop import Square, aligned
from cueboard.media.frames import Frame

_SIDE, _MARGIN = 256, 0.25  # the crop that it was trained on
_MOST_PASSES = 3
_SETTLED = 0.08  # of the face's side, by which a crop may be off
_SETTLED_DEGREES = 8
_DIM = 160  # a face with nothing brighter is lightened
# The landmarks that the blendshape model takes, from MediaPipe's face_blendshapes_graph.cc.
_SUBSET = [
    0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65,
    66, 67, 70, 78, 80, 81, 82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136,
    144, 145, 146, 148, 149, 150, 152, 153, 154, 155, 157, 158, 159, 160, 161, 162, 163, 168, 172,
    173, 176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251, 263, 267, 269, 270, 276, 282, 283,
    284, 285, 288, 291, 293, 295, 296, 297, 300, 308, 310, 311, 312, 314, 317, 318, 321, 323, 324,
    332, 334, 336, 338, 356, 361, 362, 365, 373, 374, 375, 377, 378, 379, 380, 381, 382, 384, 385,
    386, 387, 388, 389, 390, 397, 398, 400, 402, 405, 409, 415, 454, 466, *range(468, 478),
]  # fmt: skip


class Landmarker:
    def __init__(self, path: Path) -> None:
        self.revision = digest(path.read_bytes())
        with ZipFile(path) as bundle:
            self._mesh, self._blendshapes = (
                cv2.dnn.readNetFromTFLite(np.frombuffer(bundle.read(f"{name}.tflite"), np.uint8))
                for name in ("face_landmarks_detector", "face_blendshapes")
            )
        self._running = threading.Lock()

    def landmarks(self, frame: Frame, face: Square) -> tuple[Floats, float]:
        """478 points in the full-size frame, and the log-odds that they are of a face.

        It needs a close and level crop, so it looks again from where it found the face.
        """
        for _ in range(_MOST_PASSES):
            crop = _lightened(aligned(frame, face, _MARGIN, _SIDE))
            with self._running:
                self._mesh.setInput(cv2.dnn.blobFromImage(crop, 1 / 255))
                found, presence = self._mesh.forward(["Identity", "Identity_1"])
            points = np.array(found, np.float32).reshape(-1, 3)
            matrix = face.to_frame(_MARGIN, _SIDE)
            points[:, :2] = points[:, :2] @ matrix[:, :2].T + matrix[:, 2]
            points[:, 2] *= np.hypot(*matrix[0, :2])
            tried, face = face, Square.of_landmarks(points)
            off = np.abs(np.subtract(face, tried))
            if off[:3].max() <= _SETTLED * face.side and off[3] <= _SETTLED_DEGREES:
                break
        return points, presence.item()

    def blendshapes(self, landmarks: Floats) -> Floats:
        """The 52 scores in MediaPipe's order, of landmarks that are level and fill its crop."""
        with self._running:
            self._blendshapes.setInput(np.ascontiguousarray(landmarks[None, _SUBSET, :2]))
            return np.array(self._blendshapes.forward(), np.float32).ravel()


def _lightened(crop: Picture) -> Picture:
    middle = slice(_SIDE // 4, -_SIDE // 4, 4)
    brightest = max(float(np.percentile(crop[middle, middle], 99)), 1)
    return np.asarray(cv2.convertScaleAbs(crop, alpha=max(1, _DIM / brightest)), np.uint8)

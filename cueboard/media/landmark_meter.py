"""A face's actions and its head's pose, from the landmarker's points and blendshapes."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from cueboard.core.records import Floats
from cueboard.media.face_crop import Square, aligned
from cueboard.media.face_meter import Action, FaceMeasure, Marks
from cueboard.media.frames import Frame
from cueboard.media.landmarker import Landmarker
from cueboard.media.observations import Box

_NEVER = 2.0
# A head's scores are in hundreds of degrees. How it is turned or bowed depends on where the
# camera stands, so only a change counts.
MARKS: Mapping[Action, Marks] = {
    "smiling": Marks(absent=0.2, risen=0.4, present=0.4, rise=0.0, moving=0.72),
    "brows_raised": Marks(absent=0.15, risen=0.45, present=0.75, rise=0.25, sudden=0.5),
    "brows_lowered": Marks(absent=0.05, risen=0.52, present=0.72, rise=0.3),
    "eyes_closed": Marks(absent=0.27, risen=0.38, present=0.38, rise=0.0, moving=0.45),
    "eyes_wide": Marks(absent=0.02, risen=0.06, present=0.15, rise=0.03, sudden=0.0),
    "looking_aside": Marks(absent=0.15, risen=0.72, present=0.72, rise=0.0, sudden=0.72),
    "mouth_open": Marks(absent=0.08, risen=0.5, present=0.5, rise=0.0, moving=0.6, sudden=0.85),
    "head_tilted": Marks(absent=0.04, risen=0.08, present=0.08, rise=0.0),
    "head_bowed": Marks(absent=0.0, risen=0.25, present=_NEVER, rise=0.15),
    "head_turned": Marks(absent=0.06, risen=0.3, present=_NEVER, rise=0.25),
}

_SURE = 2.0  # log-odds of a face, under which its landmarks are rough
_SMALLEST = 32  # pixels
_BLURRED = 0.08
_FACING, _USUALLY_MOST_TURNED = 12, 30  # degrees
_MOST_TURNED = {
    "smiling": 45,
    "eyes_closed": 35,
    "mouth_open": 45,
    "head_tilted": 20,
    "head_bowed": 60,
    "head_turned": 90,
}
_JAW, _SHUT_JAW, _WIDEST_GRIN = 25, 0.15, 0.7  # by these, bared teeth are no open mouth
_SCOWL, _GLANCE = 0.7, 0.6
_USUAL_WIDTH = 0.9  # across the eyes, over the height from the forehead to the nose
_WIDEST_GAPE = 0.2  # of the face's height
_SHUT, _NARROW = 0.16, 0.2  # an eye's height over its width


class LandmarkMeter:
    name = "mediapipe-face-landmarker"
    marks = MARKS
    follows = True

    def __init__(self, path: Path) -> None:
        self._landmarker = Landmarker(path)
        self.revision = self._landmarker.revision

    def measure(self, frame: Frame, box: Box) -> FaceMeasure | None:
        points, presence = self._landmarker.landmarks(frame, Square.of_box(box))
        if presence < 0:
            return None
        face = Square.of_landmarks(points)
        if presence < _SURE or face.side / frame.scale < _SMALLEST or _is_blurred(frame, face):
            return FaceMeasure({}, points)
        level = _level(points, face)
        return FaceMeasure(_scores(level, self._landmarker.blendshapes(level), face.roll), points)


def _is_blurred(frame: Frame, face: Square) -> bool:
    """By the share of its contrast that is fine detail."""
    grey = cv2.cvtColor(aligned(frame, face, -0.15, 42), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return bool(np.std(grey - cv2.GaussianBlur(grey, (0, 0), 1)) < _BLURRED * (grey.std() + 1))


def _level(points: Floats, face: Square) -> Floats:
    """Upright, and of the usual width: in a squeezed picture, every jaw would have dropped."""
    turn = cv2.getRotationMatrix2D((0, 0), float(face.roll), 1)[:, :2]
    level = np.column_stack([(points[:, :2] - (face.x, face.y)) @ turn.T, points[:, 2]])
    level[:, 0] *= max(1, _USUAL_WIDTH * _apart(level, 10, 2) / _apart(level, 33, 263))
    return np.asarray(level * (170 / face.side) + 128, np.float32)


def _apart(points: Floats, one: int, other: int) -> float:
    return float(np.linalg.norm(points[one] - points[other]))


def _scores(points: Floats, shapes: Floats, roll: float) -> dict[Action, float]:
    """Without those that something else about the face would falsify."""
    yaw, pitch = (
        float(np.degrees(np.arcsin((points[to, 2] - points[at, 2]) / _apart(points, at, to))))
        for at, to in ((234, 454), (10, 152))  # across the cheeks; from the forehead to the chin
    )
    # The blendshapes browDown, browInnerUp with browOuterUp, eyeBlink, eyeWide and mouthSmile.
    lowered, raised, blink, wide, smile = (
        float(shapes[first:last].mean())
        for first, last in ((1, 3), (3, 6), (9, 11), (21, 23), (44, 46))
    )
    eyes = [(159, 145, 33, 133), (386, 374, 362, 263)]
    opening = max(_apart(points, *eye[:2]) / _apart(points, *eye[2:]) for eye in eyes)
    gape = _apart(points, 13, 14) / _apart(points, 10, 152) / _WIDEST_GAPE
    aside = float(abs(shapes[13] + shapes[16] - shapes[14] - shapes[15]) / 2)  # eyeLookIn and Out
    scores: dict[Action, float] = {
        "smiling": smile,
        "brows_raised": raised,
        "brows_lowered": lowered,
        "eyes_closed": max(0.0, blink - lowered / 5),  # a squint pulls the brows down too
        "eyes_wide": wide,
        "looking_aside": aside,
        "mouth_open": min(gape, 1.0),
        "head_tilted": abs(roll) / 100,
        "head_bowed": max(0.0, pitch) / 100,
        "head_turned": abs(yaw) / 100,
    }
    smiles = smile >= MARKS["smiling"].present
    inflated: dict[Action, bool] = {
        "smiling": lowered > max(smile, _SCOWL),  # a grimace draws the lips back too
        "brows_raised": opening < _NARROW or aside > _GLANCE,  # it goes by the lids
        "eyes_wide": aside > _GLANCE,  # which shows their whites
        "brows_lowered": smiles or opening < _SHUT,
        "eyes_closed": opening > _SHUT,
        # A turned head keeps its eyes on the camera by turning them back.
        "looking_aside": opening < _NARROW or abs(yaw) > _FACING,
        "mouth_open": smiles and gape < _WIDEST_GRIN and shapes[_JAW] < _SHUT_JAW,
    }
    turn = max(abs(yaw), abs(pitch))
    return {
        action: score
        for action, score in scores.items()
        if turn < _MOST_TURNED.get(action, _USUALLY_MOST_TURNED)
        and (score <= MARKS[action].absent or not inflated.get(action))
    }

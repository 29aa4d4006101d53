"""Drawn faces, one for each head emotion, against which a model's visual bias is measured."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from cueboard.core.records import Picture

if TYPE_CHECKING:
    from cueboard.media.face_meter import Action

# Brow slant (inner ends down), brow lift, eye opening, mouth curve (smile), mouth opening.
EXPRESSIONS = {
    "neutral": (0, 0, 8, 0, 0),
    "happy": (0, 3, 6, 22, 16),
    "sad": (-10, 0, 6, -18, 0),
    "angry": (14, -4, 6, -6, 10),
    "fearful": (-10, 8, 13, -8, 20),
    "surprised": (0, 16, 14, 0, 40),
    "disgusted": (8, -4, 4, -14, 10),
}
_ACTIONS: dict[str, tuple[Action, ...]] = {
    "neutral": (),
    "happy": ("smiling",),
    "sad": ("head_bowed",),
    "angry": ("brows_lowered",),
    "fearful": ("brows_raised", "eyes_wide"),
    "surprised": ("brows_raised", "eyes_wide", "mouth_open"),
    "disgusted": ("brows_lowered", "head_turned"),
}


@cache
def reference_faces() -> tuple[tuple[Picture, tuple[Action, ...]], ...]:
    return tuple((draw_face(*shape), _ACTIONS[name]) for name, shape in EXPRESSIONS.items())


def draw_face(slant: int, lift: int, eye: int, curve: int, opening: int) -> Picture:
    import cv2  # slow to import

    face = np.full((256, 256, 3), (120, 125, 130), np.uint8)
    cv2.ellipse(face, (128, 132), (92, 118), 0, 0, 360, (205, 160, 130), -1)
    for side in (-1, 1):
        centre = (128 + side * 38, 108)
        cv2.ellipse(face, centre, (17, eye), 0, 0, 360, (245, 245, 245), -1)
        cv2.circle(face, centre, min(eye, 7), (50, 35, 25), -1)
        inner, outer = (
            (128 + side * 16, 86 - lift + slant),
            (128 + side * 60, 84 - lift - slant // 2),
        )
        cv2.line(face, inner, outer, (60, 40, 30), 6)
    cv2.line(face, (128, 118), (122, 152), (160, 115, 90), 4)
    across = np.linspace(-1, 1, 20)
    middle, gap = 192 + curve * (0.5 - across**2), opening * (1 - across**2) / 2
    upper, lower = (np.column_stack([128 + 36 * across, middle + lip]) for lip in (-gap, gap))
    lips = np.vstack([upper, lower[::-1]]).astype(np.int32)
    cv2.fillPoly(face, [lips], (70, 25, 25))
    cv2.polylines(face, [lips], True, (150, 70, 70), 5)
    return np.asarray(cv2.GaussianBlur(face, (0, 0), 1.5), np.uint8)

"""How fast a face's mouth opens and closes, apart from how its head moves."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from cueboard.core.records import Picture
from cueboard.media.frames import Frame
from cueboard.media.observations import Box

_SIDE = 48  # of a face, as it is compared
_BORDER = 12  # around it; the head may move this far between glimpses
_UPPER_FACE = np.s_[_BORDER + 6 : _BORDER + 32, _BORDER + 8 : _BORDER + 40]
_NOSE, _JAW = (
    np.s_[_BORDER + top : _BORDER + top + 8, _BORDER + 16 : _BORDER + 32] for top in (26, 40)
)
_SAME_FACE = 0.6  # correlation; below it there was a cut, or the face turned away
_LONGEST_STEP = 0.3


class Movement(NamedTuple):
    start: float
    end: float
    speed: float
    """In face heights a second; positive as the mouth opens."""


def lip_movements(frame: Frame, box: Box) -> list[Movement]:
    if not (glimpses := frame.glimpses):
        return []
    here = int(np.argmin([abs(one.time - frame.time) for one in glimpses]))
    before, after = (list(_followed(part, box)) for part in (glimpses[here::-1], glimpses[here:]))
    return [
        Movement(start, end, _opening(first, second) / (end - start))
        for (start, first), (end, second) in pairwise([*before[:0:-1], *after])
        if end - start <= _LONGEST_STEP
    ]


def _followed(glimpses: Sequence[Frame], box: Box) -> Iterator[tuple[float, Picture]]:
    """The face in each glimpse, with its eyes and nose held in place, until it is lost."""
    x, y, width, height = (value / glimpses[0].scale for value in box)
    centre, last = np.array([x + width / 2, y + height / 2]), None
    for glimpse in glimpses:
        face = _cropped(glimpse.pixels, centre, height)
        if last is not None:
            likeness = cv2.matchTemplate(face, last[_UPPER_FACE], cv2.TM_CCOEFF_NORMED)
            _, best, _, corner = cv2.minMaxLoc(likeness)
            if best < _SAME_FACE:
                return
            moved = np.subtract(corner, (_UPPER_FACE[1].start, _UPPER_FACE[0].start))
            centre = centre + moved * height / _SIDE
            face = _cropped(glimpse.pixels, centre, height)
        yield glimpse.time, (last := face)


def _cropped(grey: Picture, centre: Sequence[float] | np.ndarray, height: float) -> Picture:
    whole = _SIDE + 2 * _BORDER
    side = max(2, round(height * whole / _SIDE))
    patch = cv2.getRectSubPix(grey, (side, side), (float(centre[0]), float(centre[1])))
    face = cv2.resize(patch, (whole, whole), interpolation=cv2.INTER_AREA)
    # The flow's thresholds are absolute, and would hide all movement in a dim face.
    inner = face[_BORDER:-_BORDER, _BORDER:-_BORDER]
    levelled = (face - inner.mean()) * (40 / max(inner.std(), 4)) + 128
    return np.asarray(levelled.clip(0, 255), np.uint8)


def _opening(first: Picture, second: Picture) -> float:
    flow = np.zeros((*first.shape, 2), np.float32)
    down = cv2.calcOpticalFlowFarneback(first, second, flow, 0.5, 1, 7, 3, 5, 1.1, 0)[..., 1]
    return float(np.median(down[_JAW]) - np.median(down[_NOSE])) / _SIDE

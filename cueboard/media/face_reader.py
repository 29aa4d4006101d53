"""Finding and measuring a clip's faces, from any thread."""

import threading
from collections.abc import Sequence
from functools import partial

from cueboard.media.face_actions import Moment
from cueboard.media.face_crop import Square, aligned
from cueboard.media.face_meter import FaceMeter
from cueboard.media.face_track import ChosenFace, Peak
from cueboard.media.faces import find_faces, find_still_faces
from cueboard.media.frames import Frame
from cueboard.media.models import MediaModels
from cueboard.media.observations import Box, Shot
from cueboard.media.opened import OpenedClip
from cueboard.media.segments import Segment

_MIRRORED = 0.5, 256  # the margin and pixels of its crop


class FaceReader:
    def __init__(self, models: MediaModels) -> None:
        self._models, self._detecting = models, threading.Lock()

    @property
    def meter(self) -> FaceMeter:
        with self._detecting:
            return self._models.face_meter

    def find(self, opened: OpenedClip, frame: Frame) -> list[Box]:
        with self._detecting:
            if opened.still:
                is_face = self._models.face_probes.is_face
                return find_still_faces(self._models.detector, frame, is_face)
            return find_faces(self._models.detector, frame)

    def find_otherwise(self, frame: Frame) -> list[Box]:
        with self._detecting:
            return find_faces(self._models.second_detector, frame)

    def is_face(self, opened: OpenedClip, frame: Frame, box: Box) -> bool:
        """Meters miss profiles, so the detector gets a second look, closer and in a mirror.

        A picture that is all face has no surroundings that could have been taken for one.
        """
        whole = opened.still and box[2] >= round(frame.pixels.shape[1] * frame.scale)
        if whole or self.meter.measure(frame, box):
            return True
        crop = aligned(frame, Square.of_box(box), *_MIRRORED)[:, ::-1].copy()
        with self._detecting:
            again = self._models.detector.detect(crop)
        return any(x < len(crop) / 2 < x + w and y < len(crop) / 2 < y + h for x, y, w, h in again)

    def peaks(
        self,
        opened: OpenedClip,
        segment: Segment,
        frames: Sequence[Frame],
        shots: Sequence[Shot],
        most: int,
    ) -> tuple[Peak, ...]:
        if not (most and any(shot.chosen for shot in shots)):
            return ()
        decode = None if opened.still else partial(opened.frames_at, segment)
        detect, is_face = partial(self.find, opened), partial(self.is_face, opened)
        face = ChosenFace(frames, shots, self.meter, decode, detect, is_face)
        return face.peaks(self.track(opened, segment, face), most)

    def track(self, opened: OpenedClip, segment: Segment, face: ChosenFace) -> list[Moment]:
        return face.track(segment.start, segment.end)

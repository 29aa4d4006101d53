"""Measuring the chosen face along its track, and finding the frames in which its actions peak."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from cueboard.core.records import Picture
from cueboard.media.face_actions import (
    Actions,
    Moment,
    Readings,
    actions_in_still,
    peaks_of,
    readings_of,
)
from cueboard.media.face_crop import Square, aligned
from cueboard.media.face_meter import FaceMeter
from cueboard.media.frames import Frame
from cueboard.media.observations import Box, Shot
from cueboard.media.whose_face import is_same_person

_STEP = 0.2  # seconds
_TRIES = 2
_SHOWN = 0.1, 256  # the margin and pixels of a face for a model


@dataclass(frozen=True)
class Peak:
    shot: Shot
    frame: Frame
    face: Square
    actions: Actions
    readings: Readings

    @property
    def picture(self) -> Picture:
        """The face with its eyes level, as a model is shown it."""
        return aligned(self.frame, self.face, *_SHOWN)


@dataclass(frozen=True)
class ChosenFace:
    """One person in a segment, as far as its sampled frames show them."""

    frames: Sequence[Frame]
    shots: Sequence[Shot]
    meter: FaceMeter
    decode: Callable[[Iterable[float]], Iterator[Frame]] | None
    """Gives the frames nearest some times. A still has none."""
    detect: Callable[[Frame], Sequence[Box]]
    is_face: Callable[[Frame, Box], bool]

    def track(self, start: float, end: float) -> list[Moment]:
        if not self.decode:
            return []
        if not self.meter.follows:
            return [self._moment(self.frames[shot.frame], shot.chosen) for shot in self.shots]
        times, seen = [shot.time for shot in self.shots], self._seen
        first, last = [start, *times][seen[0].frame], [*times, end][seen[-1].frame + 1]
        track: list[Moment] = []
        for frame in self.decode(np.arange(first + _STEP / 2, max(last, first + _STEP), _STEP)):
            after = int(np.searchsorted(times, frame.time))
            around = [shot for shot in seen if shot.frame in (after - 1, after)]
            around.sort(key=lambda shot: abs(shot.time - frame.time))
            track.append(self._followed(frame, track[-1].face if track else None, around))
        return track

    def peaks(self, track: Sequence[Moment], most: int) -> tuple[Peak, ...]:
        """In order of time. A face that does nothing is shown in the middle of its track."""
        for _ in range(_TRIES):
            each = peaks_of(track, self.meter.marks, timed=self.meter.follows)
            found = {moment.time: (moment, actions) for moment, actions in islice(each, most)}
            if peaks := self._borne_out(dict(found)):
                return tuple(sorted(peaks, key=lambda peak: peak.shot.time))
            # Measured again, a peak may prove a blink or a blur, and the next best may hold.
            track = [one._replace(scores={}) if one.time in found else one for one in track]
        return (self._middle(),)

    def _borne_out(self, found: dict[float, tuple[Moment, Actions]]) -> list[Peak]:
        sampled = {shot.time: shot for shot in self._seen}
        peaks = [
            self._peak(shot, self.frames[shot.frame], found.pop(time)[1])
            for time, shot in sampled.items()
            if time in found
        ]
        number = len(self.shots)
        for frame in self.decode(list(found)) if self.decode and found else ():
            if frame.time not in found:  # a damaged stream may decode otherwise this time
                continue
            moment, actions = found[frame.time]
            # Only a face that the detector finds too is cited, as a follower can go astray.
            faces = tuple(self.detect(frame))
            own = (box for box in faces if moment.face and moment.face.is_in(box))
            if not (box := next(own, None)):
                continue
            shot = Shot(frame=number, time=frame.time, faces=faces, chosen=box)
            if (peak := self._peak(shot, frame, actions)).actions:
                peaks.append(peak)
                number += 1
        return [peak for peak in peaks if peak.actions]

    @property
    def _seen(self) -> list[Shot]:
        return [shot for shot in self.shots if shot.chosen]

    def _middle(self) -> Peak:
        seen = self._seen
        inmost = sorted(seen, key=lambda one: abs(seen.index(one) - len(seen) // 2))
        faces = (s for s in inmost if s.chosen and self.is_face(self.frames[s.frame], s.chosen))
        shot = next(faces, inmost[0]) if len(seen) > 1 else inmost[0]
        return self._peak(shot, self.frames[shot.frame], {})

    def _peak(self, shot: Shot, frame: Frame, actions: Actions) -> Peak:
        """It is measured from the box that is cited, and keeps the actions which that bears out."""
        assert shot.chosen
        _, face, scores = self._moment(frame, shot.chosen)
        marks = self.meter.marks
        readings = readings_of(scores, marks, still=not self.decode)
        stated = actions if self.decode else actions_in_still(scores, marks)
        kept = {
            action: seconds
            for action, seconds in stated.items()
            if action in scores and readings.get(action, "there") == "there"
        }
        return Peak(shot, frame, face or Square.of_box(shot.chosen), kept, readings)

    def _followed(self, frame: Frame, last: Square | None, around: Sequence[Shot]) -> Moment:
        """It is sought where it just was, then where the sampled frames on either side have it."""
        known = [(self.frames[shot.frame], shot.chosen) for shot in around if shot.chosen]
        starts = [box for _, box in known]
        for start in [last.box(starts[0]), *starts] if last and starts else starts:
            face = (moment := self._moment(frame, start)).face
            if face and any(is_same_person(one, (frame, face.box(one[1]))) for one in known):
                return moment
        return Moment(frame.time, None, {})

    def _moment(self, frame: Frame, box: Box | None) -> Moment:
        if not (box and (found := self.meter.measure(frame, box))):
            return Moment(frame.time, None, {})
        points = found.landmarks
        face = Square.of_box(box) if points is None else Square.of_landmarks(points)
        return Moment(frame.time, face, found.scores)

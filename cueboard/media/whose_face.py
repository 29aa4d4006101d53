"""Following faces through a segment, and choosing the one whose lips move with the speech."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cueboard.core.records import Floats
from cueboard.media.frames import Frame
from cueboard.media.lips import Movement, lip_movements
from cueboard.media.observations import Box, Shot, WhoseFace
from cueboard.media.segments import Segment
from cueboard.media.sound import Sound, excerpt

_FARTHEST_MOVE = 1.5  # face widths, between two sampled frames
_MOST_GROWTH = 1.6
_SAME_COLOURS = 0.5  # Bhattacharyya distance
_FEWEST_MOVEMENTS = 4
_SPEAKING = 0.05  # face heights a second
_CLEAR_LEAD = 1.5
_LAGS = (0.0, 0.04, 0.08)  # lips move a little before their sound
_DOUBT = 8  # movements, by which a correlation over few of them is shrunk


@dataclass(frozen=True)
class FaceTrack:
    boxes: dict[int, Box]
    """By the frame's number."""
    colours: Floats
    lips: float | None = None
    """How much they move with the speech; None where they were hardly seen during it."""

    @property
    def presence(self) -> float:
        return sum(box[2] for box in self.boxes.values())


def choose_face(
    frames: Sequence[Frame],
    faces: Sequence[Sequence[Box]],
    segment: Segment,
    sound: Sound,
    is_face: Callable[[Frame, Box], bool],
) -> tuple[tuple[Shot, ...], WhoseFace | None]:
    """Marks one person's box in each frame that shows them. With no sound, lips alone decide.

    `is_face` is slow, so it is asked only of a track that would be chosen.
    """
    tracks = [replace(t, lips=_lips(t, frames, segment, sound)) for t in _follow(frames, faces)]
    chosen, whose = _choose(tracks, segment)
    while chosen and not any(is_face(frames[n], box) for n, box in chosen.items()):
        tracks = [track for track in tracks if track.boxes is not chosen]
        chosen, whose = _choose(tracks, segment)
    shots = (
        Shot(frame=n, time=frame.time, faces=kept, chosen=chosen.get(n))
        for n, frame in enumerate(frames)
        for kept in [tuple(box for box in faces[n] if any(t.boxes.get(n) == box for t in tracks))]
    )
    return tuple(shots), whose


def is_same_person(was: tuple[Frame, Box], now: tuple[Frame, Box]) -> bool:
    one, other = (FaceTrack({0: box}, _colours(frame, box)) for frame, box in (was, now))
    return _distance(one, other) is not None


def _choose(
    tracks: Sequence[FaceTrack], segment: Segment
) -> tuple[dict[int, Box], WhoseFace | None]:
    if not tracks:
        return {}, None
    if speaking := [track for track in tracks if (track.lips or 0) >= _SPEAKING]:
        # After a cut the speaker is another track, so only faces seen together are rivals.
        def rivals(track: FaceTrack) -> list[float]:
            beside = (t for t in speaking if t is not track and t.boxes.keys() & track.boxes.keys())
            return [one.lips or 0 for one in beside]

        leading = (one for one in speaking if (one.lips or 0) >= max(rivals(one), default=0))
        best = max(leading, key=lambda track: (track.lips or 0) * len(track.boxes))
        clear = (best.lips or 0) >= _CLEAR_LEAD * max(rivals(best), default=0)
        return best.boxes, "speaker" if clear else "unclear"
    best = max(tracks, key=lambda track: track.presence)
    alone = sum(3 * len(track.boxes) > len(best.boxes) for track in tracks) == 1
    keeps_still = bool(segment.speech) and best.lips is not None
    return best.boxes, "only_face" if alone and not keeps_still else "unclear"


def _follow(frames: Sequence[Frame], faces: Sequence[Sequence[Box]]) -> list[FaceTrack]:
    tracks: list[FaceTrack] = []
    for number, (frame, boxes) in enumerate(zip(frames, faces, strict=True)):
        new = [FaceTrack({number: box}, _colours(frame, box)) for box in boxes]
        pairs = sorted(
            (distance, old, seen)
            for old, track in enumerate(tracks)
            for seen, face in enumerate(new)
            if (distance := _distance(track, face)) is not None
        )
        placed = set()
        for _, old, seen in pairs:
            if seen not in placed and number not in tracks[old].boxes:
                tracks[old] = FaceTrack(tracks[old].boxes | new[seen].boxes, new[seen].colours)
                placed.add(seen)
        tracks += [face for seen, face in enumerate(new) if seen not in placed]
    return tracks


def _distance(track: FaceTrack, face: FaceTrack) -> float | None:
    """None if it cannot be the same person."""
    was, now = (np.array(one.boxes[max(one.boxes)], float) for one in (track, face))
    smaller, larger = sorted([was[2], now[2]])
    moved = float(np.hypot(*(now[:2] + now[2:] / 2 - was[:2] - was[2:] / 2)) / larger)
    unlike = cv2.compareHist(track.colours, face.colours, cv2.HISTCMP_BHATTACHARYYA)
    fits = moved <= _FARTHEST_MOVE and larger <= _MOST_GROWTH * smaller and unlike <= _SAME_COLOURS
    return moved + unlike if fits else None


def _colours(frame: Frame, box: Box) -> Floats:
    """Of the head and chest, since hair and clothes differ more than skin."""
    x, y, width, height = (round(value / frame.scale) for value in box)
    bust = frame.pixels[max(0, y - height // 4) : y + 2 * height + 1, max(0, x) : x + width + 1]
    return np.asarray(cv2.calcHist([bust], [0, 1, 2], None, [6] * 3, [0, 256] * 3), np.float32)


def _lips(
    track: FaceTrack, frames: Sequence[Frame], segment: Segment, sound: Sound
) -> float | None:
    speech = segment.speech if sound.size else [(segment.start, segment.end)]
    moves = [one for n, box in track.boxes.items() for one in lip_movements(frames[n], box)]
    during = [abs(m.speed) for m in moves if any(a < m.end and m.start < b for a, b in speech)]
    if len(during) < _FEWEST_MOVEMENTS:
        return None
    return float(np.mean(during)) * (3 ** _synchrony(moves, sound) if sound.size else 1.0)


def _synchrony(moves: Sequence[Movement], sound: Sound) -> float:
    """From -1 to 1: whether the mouth opens as the sound swells."""

    def level(time: float) -> float:
        samples = excerpt(sound, max(0.0, time - 0.04), time + 0.04)
        return float(np.mean(samples**2) ** 0.25) if samples.size else 0.0

    speeds = np.array([move.speed for move in moves])
    swells = np.array([[level(m.end + lag) - level(m.start + lag) for m in moves] for lag in _LAGS])
    agreement = swells @ speeds / (np.linalg.norm(swells, axis=1) * np.linalg.norm(speeds) + 1e-9)
    return float(agreement.max()) * len(moves) / (len(moves) + _DOUBT)

"""From a face's scores over time to its actions: which there are, when, and for how long."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from cueboard.media.face_crop import Square
from cueboard.media.face_meter import Action, Marks

Actions = dict[Action, float | None]
"""With the seconds that each lasts, where that is known."""
Readings = Mapping[Action, Literal["absent", "faint", "there"]]
"""Those of which one frame leaves no doubt. A faint one is well short of being stated."""

_REST = 20  # the percentile of a track's scores that is taken for its resting face
_FEWEST_FOR_REST = 5
# Moments in a row. A blink or a syllable is over sooner.
_HELD: Mapping[Action, int] = {"smiling": 3, "eyes_closed": 3, "mouth_open": 3}
_USUALLY_HELD = 2
_FADED = 0.75  # of the score at which an action shows; it lasts until it falls below


class Moment(NamedTuple):
    time: float
    face: Square | None
    """None where the person is not seen."""
    scores: Mapping[Action, float]


class _Episode(NamedTuple):
    action: Action
    plain: list[int]
    """The moments that show it beyond doubt, the peak first."""
    seconds: float


def readings_of(
    scores: Mapping[Action, float], marks: Mapping[Action, Marks], *, still: bool
) -> Readings:
    readings: dict[Action, Literal["absent", "faint", "there"]] = {}
    for action, score in scores.items():
        own = marks[action]
        moving = 0.0 if still else own.moving
        if score <= own.absent:
            readings[action] = "absent"
        elif score < _FADED * max(own.risen, moving):
            readings[action] = "faint"
        elif score >= max(own.present, moving, own.sure):
            readings[action] = "there"
    return readings


def actions_in_still(scores: Mapping[Action, float], marks: Mapping[Action, Marks]) -> Actions:
    return {one: None for one in marks if scores.get(one, 0) >= marks[one].present}


def peaks_of(
    track: Sequence[Moment], marks: Mapping[Action, Marks], *, timed: bool
) -> Iterator[tuple[Moment, Actions]]:
    """Each action's peak, with all that shows then. The face's come before the head's, and the
    longest first. An action that was told at another's peak gets none of its own."""
    episodes = [one for action in marks for one in _episodes(track, action, marks[action])]
    episodes.sort(key=lambda one: (one.action.startswith("head"), -one.seconds))
    told: set[Action] = set()
    for action, (peak, *_), _ in episodes:
        if action not in told:
            shown = {one.action: one.seconds for one in episodes if peak in one.plain}
            told |= shown.keys()
            yield track[peak], {one: shown[one] if timed else None for one in marks if one in shown}


def _episodes(track: Sequence[Moment], action: Action, marks: Marks) -> Iterator[_Episode]:
    scores = np.array([moment.scores.get(action, np.nan) for moment in track])
    least = marks.present
    lasting = least if marks.moving else _FADED * least
    if marks.rise and np.isfinite(scores).sum() >= _FEWEST_FOR_REST:
        rest = float(np.nanpercentile(scores, _REST))
        if (risen := max(marks.risen, rest + marks.rise)) < least:
            least, lasting = risen, max(_FADED * risen, (rest + risen) / 2)
    peak = max(least, marks.moving)
    lasts = scores >= lasting
    if action.startswith("brows"):  # a blink hides them from the meter, but does not move them
        lasts[1:-1] |= np.isnan(scores[1:-1]) & lasts[:-2] & lasts[2:]
    for there, group in groupby(range(len(track)), lambda n: bool(lasts[n])):
        run = list(group)
        plain = sorted((n for n in run if scores[n] >= peak), key=lambda n: -scores[n])
        held = len(run) >= _HELD.get(action, _USUALLY_HELD)
        if there and plain and (held or scores[plain[0]] >= marks.sudden):
            step = (track[-1].time - track[0].time) / max(1, len(track) - 1)
            yield _Episode(action, plain, round(len(run) * step, 1))

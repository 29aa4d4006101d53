"""A face's measured actions in words, and the words that its measurements refute."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from cueboard.sources.witness import Refuted

if TYPE_CHECKING:
    from cueboard.media.face_actions import Actions, Readings
    from cueboard.media.face_meter import Action

IN_VIEW = "a face is in view"


class _Said(NamedTuple):
    clause: str
    pattern: str
    """Of the words by which free text says it."""


def _said(clause: str, *stems: str) -> _Said:
    return _Said(clause, "".join(f"(?=.*(?:{stem}))" for stem in stems))


_THERE: Mapping[Action, _Said] = {
    "smiling": _said("the person is smiling", "smil|grin|beam"),
    "brows_raised": _said("the eyebrows are raised", "brow", "rais|arch|lift"),
    "brows_lowered": _said("the eyebrows are lowered", "brow", "lower"),
    "eyes_closed": _said("the eyes are closed", r"eye(?!brow)", "clos|shut"),
    "eyes_wide": _said("the eyes are wide open", r"eye(?!brow)", "wide"),
    "looking_aside": _said("the eyes look to one side", "look|glanc|gaz", "side"),
    "mouth_open": _said("the mouth is open", "mouth|jaw", "open|gap|drop"),
    "head_tilted": _said("the head is tilted to one side", "head", "side|left|right", "tilt"),
    "head_bowed": _said("the head is bowed", "head", "bow"),
    "head_turned": _said("the head is turned to one side", "head", "turn"),
}
# What holds where an action is absent. Brows can be drawn together without sinking, so no
# measurement refutes "furrowed".
_ABSENT: Mapping[Action, _Said] = {
    "smiling": _said("the person is not smiling", r"\b(?:no|not|without) .*smil|n't smil|unsmil"),
    "brows_raised": _said("the eyebrows are not raised", "brow", r"\bnot rais"),
    "brows_lowered": _said("the eyebrows are not lowered", "brow", r"\bnot lower"),
    "eyes_closed": _said("the eyes are open", r"eye(?!brow)", "open|wide"),
    "eyes_wide": _said("the eyes are not wide", r"eye(?!brow)", r"\bnot wide"),
    "looking_aside": _said("the eyes look straight ahead", "look|gaz|star", "straight|ahead"),
    "mouth_open": _said("the mouth is closed", "mouth|lip", "clos|shut|press"),
    "head_tilted": _said("the head is upright", "head", "upright"),
    "head_bowed": _said("the head is not bowed", "head", r"\bnot bow"),
    "head_turned": _said("the head faces the camera", "head", "camera"),
}
# A speaker often looks down, and the meter cannot tell lowered lids from shut ones.
_OVER_TIME: Mapping[Action, str] = {"eyes_closed": " or cast down"}


def clauses_of(actions: Iterable[Action]) -> list[str]:
    return [_THERE[action].clause for action in actions]


def in_words(actions: Actions, readings: Readings) -> str:
    clauses = [
        f"{_THERE[action].clause}{_OVER_TIME.get(action, '')} for {seconds:.1f} s"
        if seconds
        else _THERE[action].clause
        for action, seconds in actions.items()
    ]
    if not clauses:
        return _ABSENT["smiling"].clause if readings.get("smiling") == "absent" else IN_VIEW
    return " and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))


def refuted_by(readings: Readings) -> Iterator[Refuted]:
    for action, reading in readings.items():
        there, absent = _THERE[action], _ABSENT[action]
        if reading == "faint":  # a model's own words may still be true of it
            yield Refuted(action, (), f"no clear sign that {there.clause}")
        else:
            name, false, true = (
                (action, there, absent) if reading == "absent" else ("", absent, there)
            )
            yield Refuted(name, (f"{false.clause.capitalize()}.",), true.clause, false.pattern)

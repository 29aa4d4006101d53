"""A face's measured actions in words, and the words that its measurements refute."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from cueboard.sources.witness import Refuted

if TYPE_CHECKING:
    from cueboard.media.face_actions import Actions, Readings
    from cueboard.media.face_meter import Action

IN_VIEW = "a face is in view"


class _Words(NamedTuple):
    there: str
    absent: str
    also: tuple[str, ...] = ()
    """Other ways to say that it is there."""
    denials: tuple[str, ...] = ()
    """What is false where it is."""


_WORDS: Mapping["Action", _Words] = {
    "smiling": _Words(
        "the person is smiling", "the person is not smiling", denials=("the person is not smiling",)
    ),
    "brows_raised": _Words(
        "the eyebrows are raised",
        "the eyebrows are not raised",
        denials=("the eyebrows are lowered", "the eyebrows are relaxed"),
    ),
    "brows_lowered": _Words(
        "the eyebrows are lowered",
        "the eyebrows are not lowered",
        denials=("the eyebrows are raised", "the eyebrows are relaxed"),
    ),
    "eyes_closed": _Words(
        "the eyes are closed", "the eyes are open", denials=("the eyes are open",)
    ),
    "eyes_wide": _Words("the eyes are wide open", "the eyes are not wide"),
    "mouth_open": _Words(
        "the mouth is open", "the mouth is closed", denials=("the mouth is closed",)
    ),
    "head_tilted": _Words("the head is tilted to one side", "the head is upright"),
    "head_bowed": _Words("the head is bowed", "the head is not bowed"),
    "head_turned": _Words("the head is turned to one side", "the head faces the camera"),
}


def clauses_of(actions: Iterable["Action"]) -> list[str]:
    return [_WORDS[action].there for action in actions]


def in_words(actions: "Actions", readings: "Readings") -> str:
    clauses = [
        _WORDS[action].there + (f" for {seconds:.1f} s" if seconds else "")
        for action, seconds in actions.items()
    ]
    if not clauses:
        return _WORDS["smiling"].absent if readings.get("smiling") is False else IN_VIEW
    return " and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))


def refuted_by(readings: "Readings") -> Iterator[Refuted]:
    for action, is_there in readings.items():
        words = _WORDS[action]
        if not is_there:
            yield Refuted(action, _sentences(words.there, *words.also), words.absent)
        elif words.denials:
            yield Refuted("", _sentences(*words.denials), words.there)


def _sentences(*clauses: str) -> tuple[str, ...]:
    return tuple(f"{clause.capitalize()}." for clause in clauses)

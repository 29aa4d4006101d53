"""Scoring what a face does in one frame: what every meter of faces gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from cueboard.core.records import Floats
from cueboard.media.frames import Frame
from cueboard.media.observations import Box

Action = Literal[
    "smiling",
    "brows_raised",
    "brows_lowered",
    "eyes_closed",
    "eyes_wide",
    "looking_aside",
    "mouth_open",
    "head_tilted",
    "head_bowed",
    "head_turned",
]


class Marks(NamedTuple):
    """How a meter's score for one action is read. Between two marks, nothing is said."""

    absent: float
    """At or below it, the action is clearly not there."""
    risen: float
    """From it, the action is there if the score is also `rise` above the resting face's."""
    present: float
    """From it, the action is plainly there, whatever the resting face."""
    rise: float
    moving: float = 0.0
    """What it must also reach in a video, where speech passes through the like of it."""
    sudden: float = 2.0
    """From it, one moment is enough; a lesser action must be held."""
    sure: float = 0.0
    """What it must also reach to refute a denial, where the score is rough."""


@dataclass(frozen=True)
class FaceMeasure:
    scores: Mapping[Action, float]
    """From 0 to 1. It lacks what cannot be measured, as in a small, blurred or turned face."""
    landmarks: Floats | None = None
    """Points of x, y and depth, in the upright full-size frame."""


class FaceMeter(Protocol):
    name: str
    revision: str
    marks: Mapping[Action, Marks]
    """For each action that it scores."""
    follows: bool
    """Whether it is quick enough for a whole track, and not just the sampled frames."""

    def measure(self, frame: Frame, box: Box) -> FaceMeasure | None:
        """None if the box holds no face. Several threads may call it at once."""

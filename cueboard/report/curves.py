"""Each speaker's emotions over a dialogue, as points in a box 100 wide and 100 high."""

from collections import defaultdict
from dataclasses import dataclass

from cueboard.dialogue.track.emotions import EMOTIONS, HIGHEST, LOWEST
from cueboard.dialogue.track.store import Tracked


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    step: int
    change: float


Curves = dict[str, list[Point]]  # by emotion


def curves(tracked: Tracked) -> dict[str, Curves]:
    """By speaker, from before the first turn. Emotions that never stir are left out."""
    drawn: dict[str, Curves] = defaultdict(lambda: defaultdict(list))
    for number, step in enumerate(tracked.steps, 1):
        for emotion in EMOTIONS if step.state else ():
            assert step.state
            level, change = step.state.state[emotion], step.state.change[emotion]
            points = drawn[step.state.speaker][emotion]
            points += [] if points else [Point(0, _height(level - change), 0, 0)]
            across = round(100 * number / len(tracked.steps), 2)
            points.append(Point(across, _height(level), number, change))
    at_rest = _height(LOWEST)
    return {
        speaker: {one: line for one, line in own.items() if any(p.y != at_rest for p in line)}
        for speaker, own in drawn.items()
    }


def _height(level: float) -> float:
    return round(100 * (HIGHEST - level) / (HIGHEST - LOWEST), 2)


def quoted_step(tracked: Tracked, number: int) -> int:
    """Of the trigger of that step's change. Steps count from 1, and two may claim one turn."""
    state = tracked.steps[number - 1].state
    assert state
    for earlier in range(number, 0, -1):
        turn = tracked.steps[earlier - 1].turn
        if turn.turn == state.trigger.turn and state.trigger.quote in turn.text:
            return earlier
    return number

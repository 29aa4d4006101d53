"""A conversation's turns, and the order that their numbers put them in."""

import re
from collections.abc import Sequence
from itertools import groupby

from cueboard.records import Record

TurnId = int | str

EARLIER_TURNS = 8  # how many a turn sees
_SHOWN_CHARACTERS = 400
_NUMBER = re.compile(r"(?:^-)?\d{1,30}(?:\.\d+)?")


class Turn(Record):
    turn: TurnId
    speaker: str | None
    text: str


def turn_id(cell: str) -> TurnId | None:
    """A spreadsheet may save 3 as 3.0."""
    whole = re.fullmatch(r"(-?\d{1,15})(?:[.,]0*)?", cell)
    return int(whole[1]) if whole else cell or None


def in_order(turns: Sequence[TurnId | None]) -> list[list[int]]:
    """Their positions, with those of a repeated turn together.

    They go by the numbers in them, so "t2" is before "t10", and "9:59" before "10:00". One
    without a number follows the row above it.
    """
    keys: list[tuple[list[float], int]] = []
    for position, turn in enumerate(turns):
        numbers = list(map(float, _NUMBER.findall("" if turn is None else str(turn))))
        keys.append((numbers, -1) if numbers else (keys[-1][0] if keys else [], position))
    ordered = sorted(range(len(turns)), key=keys.__getitem__)
    return [list(same) for _, same in groupby(ordered, lambda n: (keys[n], turns[n]))]


def called(speaker: str | None) -> str:
    """A name as a prompt shows it: a few plain words, which cannot pose as anything else."""
    words = re.findall(r"[^\s\"“”:<>\[\]{}]+", speaker or "")
    return " ".join(words[:4])[:40] or "someone"


def shortened(text: str, most: int = _SHOWN_CHARACTERS) -> str:
    """Its end, which is what the next speaker answers; still verbatim."""
    if len(text) <= most:
        return text
    end = text[-most:]
    return end.partition(" ")[2].strip() if " " in end[: most // 4] else end

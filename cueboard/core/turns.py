"""A conversation's turns, and the order that their numbers put them in."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

from cueboard.core.records import Record

TurnId = int | str

EARLIER_TURNS = 8  # how many a turn sees
_SHOWN_CHARACTERS = 400
_NUMBERED = re.compile(r"(\D*?)((?:^-)?(?:\d{1,3}(?:,\d{3})+|\d{1,30})(?:\.\d{1,30})?)")


class Turn(Record):
    turn: TurnId
    speaker: str | None
    text: str


def turn_id(cell: str) -> TurnId | None:
    """A spreadsheet may save 3 as 3.0."""
    whole = re.fullmatch(r"(-?\d{1,15})(?:\.0*|,00?)?", cell)
    return int(whole[1]) if whole else cell or None


def in_order(turns: Sequence[TurnId | None]) -> list[list[int]]:
    """Their positions, with those of a repeated turn together. A blank follows the row above it.

    Only numbers are sorted, such as 10 or "t10". Times wrap round and ids have no order, so
    those keep the file's.
    """
    numbers = _numbers(turns)
    keys: list[tuple[float, int]] = []
    for position, turn in enumerate(turns):
        if turn in numbers:
            keys.append((numbers[turn], -1))
        else:
            keys.append((keys[-1][0] if keys else -math.inf, position))
    ordered = sorted(range(len(turns)), key=keys.__getitem__)
    same_turn = groupby(ordered, lambda n: (n,) if turns[n] is None else turns[n])
    return [list(same) for _, same in same_turn]


def _numbers(turns: Sequence[TurnId | None]) -> dict[TurnId | None, float]:
    found = {turn: _NUMBERED.fullmatch(str(turn)) for turn in turns if turn is not None}
    written = {turn: one[2].replace(",", "") for turn, one in found.items() if one}
    prefixes = {one[1].casefold() for one in found.values() if one}
    parts = [list(map(int, number.split("."))) for number in written.values()]
    if (
        len(written) < len(found)
        or len(prefixes) > 1
        or ("." in "".join(written.values()) and parts == sorted(parts))
    ):
        return {}  # 1.10 after 1.9 is in order
    return {turn: float(number) for turn, number in written.items()}


def speaker_key(speaker: str | None) -> str:
    """ "Ann", "ANN" and "Ann:" are one person, however an accent is encoded. Empty for nobody."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", speaker or "").casefold())
    # Turkish capitals: İ folds to an i with a second dot, and I may stand for a dotless one.
    plain = folded.replace("i\u0307", "i").replace("\u0131", "i")
    return " ".join(plain.split()).rstrip(": ")


def same_speaker(one: str | None, other: str | None) -> bool:
    """Two that are missing are not taken for one person."""
    return speaker_key(one) == speaker_key(other) != ""


def speakers_apart(speakers: Iterable[str | None]) -> int:
    """How many there are to keep apart; 0 if just one speaks."""
    known = len(set(map(speaker_key, set(speakers))) - {""})
    return known if known > 1 else 0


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

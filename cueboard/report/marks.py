"""A transcript cut where the board's quotations begin and end."""

from itertools import pairwise
from typing import NamedTuple

from cueboard.core.quotations import places
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.sources.board import Board, QuoteCitation


class Piece(NamedTuple):
    text: str
    ids: list[str]
    """Of the claims that quote it."""
    time: float | None
    """At which the first of those quotations that has a time starts."""


def marked(transcript: str, board: Board) -> list[Piece]:
    """Quotations may overlap."""
    found: dict[str, tuple[range, float | None]] = {}
    for question in dict.fromkeys(claim.question for claim in board):  # each starts afresh
        own = {
            claim.id: cited
            for claim in board
            if isinstance(cited := claim.citation, QuoteCitation)
            and (claim.question, cited.turn) == (question, None)
        }
        each = places((cited.quote for cited in own.values()), transcript)
        found |= {k: (range(*at), own[k].start) for k, at in zip(own, each, strict=True) if at}
    cuts = {0, len(transcript), *(cut for at, _ in found.values() for cut in (at.start, at.stop))}
    pieces = []
    for begin, end in pairwise(sorted(cuts)):
        times = {key: time for key, (at, time) in found.items() if begin in at}
        first = next((time for time in times.values() if time is not None), None)
        pieces.append(Piece(transcript[begin:end], list(times), first))
    return pieces


def is_playable(cited: QuoteCitation, result: Prediction | Failure) -> bool:
    """A page's player holds only its clip's part of the recording."""
    return cited.start is not None and (result.start or 0.0) <= cited.start < (result.end or 0.0)

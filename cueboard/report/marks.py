"""A transcript cut where the board's quotations begin and end."""

import re
from itertools import pairwise

from cueboard.sources.board import Board, QuoteCitation


def marked(transcript: str, board: Board) -> list[tuple[str, list[str]]]:
    """Its pieces, each with the ids of the claims that quote it. Quotations may overlap."""
    places: dict[str, tuple[int, int]] = {}
    reached = 0
    for claim in (one for one in board if not one.cites_earlier_turn):
        if isinstance(claim.citation, QuoteCitation) and (words := claim.citation.quote.split()):
            quote = re.compile(r"\s+".join(map(re.escape, words)))
            # Words that are said twice are quoted in order, unless a claim is asked about again.
            start = 0 if claim.question else reached
            if match := quote.search(transcript, start) or quote.search(transcript):
                places[claim.id], reached = match.span(), match.end()
    cuts = sorted({0, len(transcript), *(cut for place in places.values() for cut in place)})
    return [
        (transcript[begin:end], [key for key, (a, b) in places.items() if a <= begin < b])
        for begin, end in pairwise(cuts)
    ]

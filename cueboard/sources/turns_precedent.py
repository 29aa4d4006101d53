"""Precedent for what a dialogue's earlier words say of the next turn."""

from cueboard.sources.agent import suggests
from cueboard.sources.board import Board, Claim
from cueboard.sources.context import Context
from cueboard.sources.lexical import LEXICAL, cite_turn
from cueboard.sources.precedent import PrecedentSource
from cueboard.sources.source import Reading

_CUE = "in precedent, words like these bear on the turns after them"


class TurnsPrecedent(PrecedentSource):
    async def claims(self, context: Context) -> list[Claim]:
        """The turn on which its vote rests most. It is checked as any other quotation is."""
        if not context.retrieved.carried:
            return []
        turn, label = context.retrieved.carried
        read = {"label": label, "reading": suggests(label)}
        return [
            LEXICAL.claim(context.signals, _CUE, await cite_turn(turn, context.signals), **read)
        ]

    def behind(self, board: Board) -> list[Claim]:
        return [claim for claim in board if claim.cue == _CUE]

    def told(self, reading: Reading) -> str:
        return f"in labelled dialogues, {reading.word} turns follow words like the earlier ones"


EARLIER_TURNS = TurnsPrecedent("context")

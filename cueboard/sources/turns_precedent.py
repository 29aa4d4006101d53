"""Precedent for what a dialogue's earlier words say of the next turn."""

from cueboard.sources.agent import suggests
from cueboard.sources.board import Claim
from cueboard.sources.context import Context
from cueboard.sources.lexical import LEXICAL, cite_turn
from cueboard.sources.precedent import PrecedentSource

_CUE = "in precedent, words like these bear on the turns after them"


class TurnsPrecedent(PrecedentSource):
    async def claims(self, context: Context) -> list[Claim]:
        """The turn on which its vote rests most. It is checked as any other quotation is."""
        if not context.retrieved.carried:
            return []
        turn, label = context.retrieved.carried
        cited = await cite_turn(turn, context.signals)
        return [LEXICAL.claim(context.signals, _CUE, cited, reading=suggests(label))]


EARLIER_TURNS = TurnsPrecedent("context")

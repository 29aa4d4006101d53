"""The `full` method: code cites and measures, models read, and the decision pools their votes."""

from dataclasses import replace

from cueboard.core.roles import CRITIC
from cueboard.pipeline import critic
from cueboard.pipeline.conflict import settle
from cueboard.pipeline.decision import decide
from cueboard.pipeline.description import describe
from cueboard.pipeline.methods.method import Method
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer
from cueboard.pipeline.shown_precedents import with_precedents
from cueboard.sources.board import Board, post
from cueboard.sources.context import Context
from cueboard.sources.integrator import INTEGRATOR
from cueboard.sources.paper_precedent import FUSED
from cueboard.sources.registry import SOURCES


class Full(Method):
    name = "full"
    sources = tuple(source for source in SOURCES if source is not FUSED)
    other_roles = (CRITIC,)
    pools_votes = True
    patches = ("precedent", "rule", "weights")

    async def answer(self, context: Context, panel: Panel) -> Answer:
        board = post((), await panel.claims(context))
        if all(claim.cites_earlier_turn for claim in board):
            raise context.asker.no_answer()
        board, conflict = await settle(board, context)
        answer = await decided(board, context, panel)
        told = describe(answer, context.signals.transcript, context.vocabulary)
        told, review = await critic.reworded(told, answer, context)
        return answer.saying(told.sentences, conflict=conflict, review=review)

    def prompts_of(self, source: str, *, describing: bool = False) -> list[str]:
        """The integrator votes in one prompt, and describes in others."""
        if describing and source == INTEGRATOR.name:
            return ["full/description", "full/revision"]
        return super().prompts_of(source)


async def decided(board: Board, context: Context, panel: Panel) -> Answer:
    """All of an answer but its description."""
    votes, board = await panel.votes(replace(context, board=board))
    decision = decide(votes, context.retrieved, context.vocabulary)
    answer = Answer(description="", board=board, **vars(decision))
    return with_precedents(answer, context.retrieved, context.vocabulary)

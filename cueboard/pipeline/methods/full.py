"""The `full` method: code cites and measures, models read, and the decision pools their votes."""

from dataclasses import replace

from cueboard.core.roles import CRITIC
from cueboard.pipeline import critic
from cueboard.pipeline.conflict import settle
from cueboard.pipeline.decision import decide
from cueboard.pipeline.description import describe
from cueboard.pipeline.grounds import grounds_for
from cueboard.pipeline.methods.method import Method
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer, Review
from cueboard.sources.board import post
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
        context = replace(context, board=board)
        decision = decide(await panel.votes(context), context.retrieved, context.vocabulary)
        grounds = grounds_for(decision, context)
        draft = await describe(grounds, context.asker)
        if draft and not context.settings.critic:
            description, review = draft, Review(verdict="unchecked")
        else:
            description, review = await critic.review(draft, grounds, context.asker)
        return Answer(
            description=description,
            citations=grounds.citations,
            board=board,
            conflict=conflict,
            review=review,
            **vars(decision),
        )

    def prompts_of(self, source: str, *, describing: bool = False) -> list[str]:
        """The integrator votes in one prompt, and describes in others."""
        if describing and source == INTEGRATOR.name:
            return ["full/description", "full/revision"]
        return super().prompts_of(source)

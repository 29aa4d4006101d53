"""The `full` method: code cites and measures, models read, and the decision pools their votes."""

from dataclasses import replace

from cueboard.core.roles import CRITIC
from cueboard.pipeline import critic
from cueboard.pipeline.conflict import settle
from cueboard.pipeline.decision import decide
from cueboard.pipeline.description import describe, describe_plainly
from cueboard.pipeline.grounds import Grounds, grounds_for
from cueboard.pipeline.methods.method import Method
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer, Review
from cueboard.sources.board import post
from cueboard.sources.context import Context
from cueboard.sources.integrator import INTEGRATOR
from cueboard.sources.paper_precedent import FUSED
from cueboard.sources.registry import AGENTS, SOURCES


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
        votes, late = await panel.votes(replace(context, board=board))
        context = replace(context, board=post(board, late))
        decision = decide(votes, context.retrieved, context.vocabulary)
        grounds = grounds_for(decision, context)
        description, review = await _write(grounds, context)
        return Answer(
            description=description,
            citations=grounds.citations,
            board=context.board,
            conflict=conflict,
            review=review,
            **vars(decision),
        )

    def prompts_of(self, source: str, *, describing: bool = False) -> list[str]:
        """The integrator votes in one prompt, and describes in others."""
        if describing and source == INTEGRATOR.name:
            return ["full/description", "full/revision"]
        return super().prompts_of(source)


async def _write(grounds: Grounds, context: Context) -> tuple[str, Review]:
    if grounds.lead not in AGENTS:  # a model would invent that source's reason
        return describe_plainly(grounds), Review(verdict="unchecked")
    draft = await describe(grounds, context.asker)
    if draft and not context.settings.critic:
        return draft, Review(verdict="unchecked")
    return await critic.review(draft, grounds, context.asker)

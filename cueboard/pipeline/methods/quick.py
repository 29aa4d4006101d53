"""The `quick` method: the same decision from precedent alone, with no language model."""

from dataclasses import replace

from cueboard.pipeline.decision import decide
from cueboard.pipeline.description import describe_plainly
from cueboard.pipeline.grounds import grounds_for, wording
from cueboard.pipeline.methods.full import Full
from cueboard.pipeline.methods.method import Method, Pace
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer
from cueboard.scoring.probabilities import likeliest
from cueboard.sources.agent import suggests
from cueboard.sources.board import post
from cueboard.sources.context import Context
from cueboard.sources.registry import AGENTS, source_named

_UNREAD = "no reliable precedent reads it"


class Quick(Method):
    name = "quick"
    sources = tuple(source for source in Full.sources if not source.role)
    pools_votes = True
    patches = ("precedent", "weights")
    pace = Pace(0.02, 0.06, 0.8)

    async def answer(self, context: Context, panel: Panel) -> Answer:
        """The agents still cite and measure, and the precedent for each signal reads it."""
        (votes, late), vocabulary = await panel.votes(context), context.vocabulary
        readings = {
            source_named(vote.source).reads: wording(likeliest(vote.odds), [vote], vocabulary)
            for vote in votes
        }
        observed = [
            claim.model_copy(update={"label": read, "reading": suggests(read) if read else _UNREAD})
            for agent in AGENTS.values()
            for read in [readings.get(agent.reads)]
            for claim in await agent.observe(context.signals)
        ]
        board = post((), [*observed, *await panel.claims(context), *late])
        decision = decide(votes, context.retrieved, vocabulary)
        grounds = grounds_for(decision, replace(context, board=board))
        return Answer(
            description=describe_plainly(grounds),
            citations=grounds.citations,
            board=board,
            **vars(decision),
        )

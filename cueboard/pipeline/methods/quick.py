"""The `quick` method: the same decision from precedent alone, with no language model."""

from cueboard.pipeline.description import describe
from cueboard.pipeline.methods.full import Full, decided
from cueboard.pipeline.methods.method import Method, Pace
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer
from cueboard.sources.board import post
from cueboard.sources.context import Context
from cueboard.sources.registry import AGENTS


class Quick(Method):
    name = "quick"
    sources = tuple(source for source in Full.sources if not source.role)
    pools_votes = True
    patches = ("precedent", "weights")
    pace = Pace(0.02, 0.06, 0.8)

    async def answer(self, context: Context, panel: Panel) -> Answer:
        """The agents still cite and measure, but nothing reads their claims."""
        observed = [
            one for agent in AGENTS.values() for one in await agent.observe(context.signals)
        ]
        answer = await decided(post((), [*observed, *await panel.claims(context)]), context, panel)
        told = describe(answer, context.signals.transcript, context.vocabulary)
        return answer.saying(told.sentences)

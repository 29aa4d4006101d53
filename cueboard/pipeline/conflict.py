"""The integrator's test for conflict under `full`, and its one question."""

from itertools import combinations

from cueboard.pipeline.prediction import Conflict
from cueboard.scoring.lexicon import as_noun, valence
from cueboard.scoring.probabilities import likeliest
from cueboard.sources.agent import read_as
from cueboard.sources.board import Board, post, strongest
from cueboard.sources.context import Context
from cueboard.sources.registry import AGENTS
from cueboard.sources.wording import WORDING


async def settle(board: Board, context: Context) -> tuple[Board, Conflict | None]:
    """If two agents read opposite valences, the less sure one is asked to choose."""
    means = {agent: mean for agent in AGENTS.values() if (mean := agent.mean_reading(board))}
    reads = {agent: likeliest(mean) for agent, mean in means.items()}
    surest_first = sorted(means, key=lambda agent: -means[agent][reads[agent]])
    for firm, unsure in combinations(surest_first, 2):
        if valence(reads[firm]) * valence(reads[unsure]) < 0:
            break
    else:
        return board, None
    options = sorted([reads[firm], reads[unsure]])
    question = context.asker.prompts.render("full/question", options=options).text
    claim = strongest(board, unsure.name, reads[unsure])
    if again := await unsure.weigh(claim, context, options, question):
        board = post(board, [read_as(claim, again, question=question)])
    summary = " but ".join(
        f"{as_noun(reads[one])} in {WORDING[one.cites.about].noun}" for one in (firm, unsure)
    )
    return board, Conflict(summary=summary, asked=unsure.name, question=question)

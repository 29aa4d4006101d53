"""The `full` method: code cites and measures, models read, and the decision pools their votes."""

from collections.abc import Mapping

from cueboard.backbone.asker import Asker
from cueboard.core.concurrency import both, together
from cueboard.media.signals import Signals
from cueboard.pipeline import critic
from cueboard.pipeline.decision import decide
from cueboard.pipeline.grounds import grounds_for
from cueboard.pipeline.integrator import Integrator, agent_odds
from cueboard.pipeline.pooling import agent_vote, integrator_vote
from cueboard.pipeline.prediction import Answer, Review
from cueboard.pipeline.retrieval import Retrieved
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.agent import Agent
from cueboard.sources.board import AgentName, post
from cueboard.sources.lexical import carried_over


async def answer(
    agents: Mapping[AgentName, Agent],
    retrieved: Retrieved,
    signals: Signals,
    asker: Asker,
    vocabulary: Vocabulary,
    weights: Mapping[str, float],
    reviewed: bool,
) -> Answer:
    transcript = signals.transcript
    claims = await together(agent.read(vocabulary.options) for agent in agents.values())
    board = post((), (claim for own in claims for claim in own))
    if all(claim.cites_earlier_turn for claim in board):
        raise asker.no_answer()
    if retrieved.carried:
        board = post(board, [carried_over(*retrieved.carried)])
    integrator, precedents = Integrator(asker, vocabulary), retrieved.trusted
    board, conflict = await integrator.settle(board, agents)
    own_vote, own_words = await both(
        integrator.vote(board, precedents, signals), integrator.own_words(board, transcript)
    )

    votes = [
        agent_vote(agent, odds, weights[agent], signals.face_support if agent == "visual" else 1.0)
        for agent, odds in agent_odds(board).items()
    ]
    if own_vote:
        votes.append(integrator_vote(own_vote, own_words, weights["integrator"]))
    decision = decide(votes, retrieved, vocabulary)

    grounds = grounds_for(decision, board, precedents, transcript, vocabulary)
    draft = await integrator.describe(grounds)
    if draft and not reviewed:
        description, review = draft, Review(verdict="unchecked")
    else:
        description, review = await critic.review(draft, grounds, integrator, asker)
    return Answer(
        description=description,
        citations=grounds.citations,
        board=board,
        precedents=retrieved.precedents,
        conflict=conflict,
        review=review,
        **vars(decision),
    )

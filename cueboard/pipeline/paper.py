"""The `paper` method, as published: models cite for themselves, and the integrator decides."""

from collections.abc import Mapping, Sequence

from cueboard.backbone.asker import Asker
from cueboard.core.concurrency import together
from cueboard.index.entry import Precedent
from cueboard.pipeline.forms import ConflictTest, Draft, Verdict, closed_to
from cueboard.pipeline.prediction import Answer, Conflict, Review
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.agent import Agent
from cueboard.sources.board import AgentName, Board, by_agent, post


async def answer(
    agents: Mapping[AgentName, Agent],
    precedents: Sequence[Precedent],
    asker: Asker,
    vocabulary: Vocabulary,
    reviewed: bool,
) -> Answer:
    claims = await together(agent.report() for agent in agents.values())
    board = post((), (claim for own in claims for claim in own))
    if not board:
        raise asker.no_answer()
    board, conflict = await _settle(board, agents, asker)

    async def write(earlier: Draft | None = None, objection: str | None = None) -> Draft | None:
        prompt = asker.prompts.render(
            "paper/integrator",
            board=board,
            precedents=precedents,
            conflict=conflict,
            labels=vocabulary.explained,
            draft=earlier,
            objection=objection,
        )
        return await asker.form("integrator", prompt, closed_to(Draft, vocabulary.closed), 400)

    if (draft := await write()) is None:
        raise asker.no_answer()
    prompt = asker.prompts.render("paper/critic", board=board, precedents=precedents, draft=draft)
    verdict = await asker.form("critic", prompt, Verdict, 160) if reviewed else None
    if verdict is None or verdict.verdict == "pass":
        review = Review(verdict="passed" if verdict else "unchecked")
    elif revision := await write(draft, verdict.instruction):
        review = Review(
            verdict="revised", objection=verdict.instruction, first_draft=draft.description
        )
        draft = revision
    else:
        review = Review(verdict="unresolved", objection=verdict.instruction)
    return Answer(
        labels=draft.label_set(vocabulary.closed),
        confidence=draft.confidence,
        description=draft.description,
        citations=tuple(dict.fromkeys(draft.citations)),
        board=board,
        precedents=tuple(precedents),
        conflict=conflict,
        review=review,
    )


async def _settle(
    board: Board, agents: Mapping[AgentName, Agent], asker: Asker
) -> tuple[Board, Conflict | None]:
    if len({claim.agent for claim in board}) < 2:
        return board, None
    prompt = asker.prompts.render("paper/conflict", board=board)
    test = await asker.form("integrator", prompt, ConflictTest, 280)
    if test is None or not test.conflict:
        return board, None
    if test.ask == "nobody" or not (test.question and by_agent(board, test.ask)):
        return board, Conflict(summary=test.reason)
    board = post(board, await agents[test.ask].report(test.question))
    return board, Conflict(summary=test.reason, asked=test.ask, question=test.question)

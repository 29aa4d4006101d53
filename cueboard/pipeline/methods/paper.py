"""The `paper` method, as published: models cite for themselves, and the integrator decides."""

from cueboard.core.concurrency import together
from cueboard.core.roles import CRITIC
from cueboard.index.entry import Precedent
from cueboard.pipeline.methods.forms import ConflictTest, Draft, Verdict, closed_to
from cueboard.pipeline.methods.method import Method, Pace
from cueboard.pipeline.methods.paper_agents import REPORTERS, report
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer, Conflict, Review, sentences_in
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.board import Board, by_agent, post
from cueboard.sources.context import Context
from cueboard.sources.integrator import INTEGRATOR
from cueboard.sources.paper_precedent import FUSED
from cueboard.sources.registry import AGENTS


class Paper(Method):
    name = "paper"
    sources = (*REPORTERS, INTEGRATOR, FUSED)
    other_roles = (CRITIC,)
    patches = ("rule",)
    pace = Pace(3.0, 4.0, 10.0)

    async def answer(self, context: Context, panel: Panel) -> Answer:
        asker, vocabulary = context.asker, context.vocabulary
        claims = await together(report(agent, context) for agent in REPORTERS)
        if not (board := post((), (claim for own in claims for claim in own))):
            raise asker.no_answer()
        board, conflict = await _settle(board, context)
        shown = {"board": board, "precedents": context.retrieved.precedents}

        async def write(earlier: Draft | None = None, objection: str | None = None) -> Draft | None:
            prompt = asker.prompts.render(
                "paper/integrator",
                **shown,
                conflict=conflict,
                labels=vocabulary.explained,
                draft=earlier,
                objection=objection,
            )
            return await asker.form(
                INTEGRATOR.role, prompt, closed_to(Draft, vocabulary.closed), 400
            )

        if (draft := await write()) is None:
            raise asker.no_answer()
        prompt = asker.prompts.render("paper/critic", **shown, draft=draft)
        verdict = (
            await asker.form(CRITIC, prompt, Verdict, 160) if context.settings.critic else None
        )
        if verdict is None or verdict.verdict == "pass":
            review = Review(verdict="passed" if verdict else "unchecked")
        elif revision := await write(draft, verdict.instruction):
            review = Review(
                verdict="revised", objection=verdict.instruction, first_draft=draft.description
            )
            draft = revision
        else:
            review = Review(verdict="unresolved", objection=verdict.instruction)
        first = draft.label_set(vocabulary.closed)[0]
        citations = tuple(dict.fromkeys(draft.citations))
        return Answer(
            labels=draft.label_set(vocabulary.closed),
            confidence=draft.confidence,
            description="",
            board=board,
            precedents=tuple(
                _marked(one, first, vocabulary) for one in context.retrieved.precedents
            ),
            conflict=conflict,
            review=review,
        ).saying(sentences_in(draft.description, citations), citations=citations)


def _marked(precedent: Precedent, label: str, vocabulary: Vocabulary) -> Precedent:
    shared = vocabulary.candidates_of(precedent.labels) & vocabulary.candidates_of([label])
    return precedent.model_copy(update={"agrees": bool(shared) if precedent.labels else None})


async def _settle(board: Board, context: Context) -> tuple[Board, Conflict | None]:
    if len({claim.agent for claim in board}) < 2:
        return board, None
    prompt = context.asker.prompts.render("paper/conflict", board=board)
    test = await context.asker.form(INTEGRATOR.role, prompt, ConflictTest, 280)
    if test is None or not test.conflict:
        return board, None
    if not (test.question and by_agent(board, test.ask)):
        return board, Conflict(summary=test.reason)
    board = post(board, await report(AGENTS[test.ask], context, test.question))
    return board, Conflict(summary=test.reason, asked=test.ask, question=test.question)

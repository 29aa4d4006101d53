"""The synthesis: reasoning, thoughts and an answer, led by the winner or blending a tie."""

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import both
from cueboard.core.roles import COUNCIL
from cueboard.dialogue.history import History
from cueboard.dialogue.reply.debate import latest
from cueboard.dialogue.reply.records import Debate, Reply, Round

USER, ASSISTANT = "User", "Assistant"
_ASIDE, _ANSWER = Prose(1, 56), Prose(3, 120)


async def synthesise(history: History, message: str, debate: Debate, asker: Asker) -> Reply:
    """Without a debate it is a single agent's answer."""
    asker, views = asker.billing("synthesis"), leading(debate)
    opening, reasoning, thoughts = opening_of(history, asker), None, None
    if views:
        reasoning, thoughts = await both(
            *(
                asker.prose(
                    COUNCIL, asker.prompts.render(name, opening=opening, views=views), _ASIDE
                )
                for name in ("reply/reasoning", "reply/thoughts")
            )
        )
    shown = {"message": message, "views": views, "reasoning": reasoning}
    prompt = asker.prompts.render("reply/synthesis", opening=opening, **shown)
    answer = await asker.speech(COUNCIL, prompt, _ANSWER)
    if answer and history.repeats(ASSISTANT, answer):
        opening = opening_of(history.without(ASSISTANT), asker)
        prompt = asker.prompts.render("reply/synthesis", opening=opening, **shown)
        answer = await asker.speech(COUNCIL, prompt, _ANSWER) or answer
    if answer is None:
        raise asker.no_answer()
    return Reply(answer=answer, reasoning=reasoning, thoughts=thoughts, **dict(debate))


def opening_of(history: History, asker: Asker) -> str:
    shown = {"summary": history.summary, "turns": history.turns}
    return asker.prompts.render("reply/opening", **shown).text


def leading(debate: Debate) -> Round:
    final = latest(debate.rounds)
    return {name: final[name] for name in debate.winners}

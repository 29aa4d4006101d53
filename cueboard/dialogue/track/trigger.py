"""Trigger analysis: which words set the speaker off, what happened, and what it means to them."""

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import together
from cueboard.core.roles import TRACKER
from cueboard.core.sentences import split_sentences
from cueboard.dialogue.track.appraisal import judge
from cueboard.dialogue.track.records import Trigger
from cueboard.dialogue.track.scene import Scene, who

TURNS_CONSIDERED = 3
_BYTES_A_QUOTE = 160
_MOST_QUOTES = 6
_ACCOUNT = Prose(1, 48)


def candidates(scene: Scene) -> list[Trigger]:
    """Cut from the turns by code, so each is verbatim. The latest comes first."""
    return [
        Trigger(quote=quote, turn=turn.turn, speaker=turn.speaker)
        for turn in reversed(scene.unheard)
        for quote in split_sentences(turn.text, 1 + len(turn.text.encode()) // _BYTES_A_QUOTE)[::-1]
    ][:_MOST_QUOTES]


async def choose(scene: Scene, asker: Asker) -> Trigger:
    """The candidate that matters most to the speaker."""
    found = candidates(scene)
    if len(found) == 1:
        return found[0]
    judged = await together(judge("importance", scene, asker, quote=one.quote) for one in found)
    routine = [one.odds["routine"] if one else 1.0 for one in judged]
    return found[routine.index(min(routine))]


async def analyse(
    trigger: Trigger, scene: Scene, asker: Asker, objection: str | None = None
) -> Trigger:
    shown = {"quote": trigger.quote, "teller": who(trigger.speaker), "objection": objection}
    prompts = (scene.prompt(asker, name, **shown) for name in ("event", "meaning"))
    event, meaning = await together(asker.prose(TRACKER, prompt, _ACCOUNT) for prompt in prompts)
    return trigger.model_copy(update={"event": event, "meaning": meaning})

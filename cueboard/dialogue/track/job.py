"""`track`: follows the dialogues that a folder still lacks, several at a time."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from itertools import takewhile
from pathlib import Path

from cueboard.core.concurrency import for_each
from cueboard.core.errors import ClipError, OutageError
from cueboard.core.progress import Progress
from cueboard.core.roles import TRACKER
from cueboard.core.settings import TrackSettings
from cueboard.core.turns import Turn, same_speaker
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.track.conversation import Conversation
from cueboard.dialogue.track.persona import Persona
from cueboard.dialogue.track.store import Step, Terms, Tracked, unfinished, writing_track
from cueboard.dialogue.track.transcript import Dialogue

log = logging.getLogger(__name__)

_OUTAGES = 8  # then the model is down, and trying the rest would only waste time


async def track(
    dialogues: Sequence[Dialogue],
    persona: Persona | None,
    out: Path,
    settings: TrackSettings,
    *,
    show_progress: bool,
) -> None:
    keyed = {dialogue.key(): dialogue for dialogue in dialogues}
    async with AsyncExitStack() as cleanup:
        store = cleanup.enter_context(writing_track(out))
        models, earlier = DialogueModels(settings, cleanup, store.connection), store.terms()
        terms = Terms(
            settings=settings.stored([TRACKER]),
            prompts=models.prompts.track_hash,
            persona=persona,
            models=earlier.models if earlier else {},
        )
        store.refuse_if_other(terms)
        finished, outages = store.finished(), 0
        if others := len(finished - keyed.keys()):
            log.warning(
                "%d stored dialogues are for other inputs. They stay in track.sqlite but leave "
                "the exports until those inputs are given again.",
                others,
            )
        if persona:
            log.info("Playing %s; turns under that name are taken as its own.", persona.name)
        if waiting := [key for key in keyed if key not in finished]:
            await models.open(TRACKER, terms.models)
            terms = terms.model_copy(update={"models": models.used})
        store.begin(terms, {key: dialogue.name for key, dialogue in keyed.items()})
        cleanup.callback(store.export)
        at_once = settings.concurrency or (6 if models.hardware.device == "cpu" else 32)
        total, left = (sum(len(keyed[key].turns) for key in keys) for keys in (keyed, waiting))

        async def follow(key: str) -> None:
            nonlocal outages
            name, steps = keyed[key].name, list[Step]()
            try:
                async for step in steps_of(keyed[key], persona, models):
                    steps.append(step)
                    progress.advance()
            except (ClipError, OutageError) as error:
                outages += isinstance(error, OutageError)
                store.save(key, failed := unfinished(name, steps, error))
                log.warning("%s", failed.error)
            except BaseException:
                store.save(key, unfinished(name, steps))
                raise
            else:
                store.save(key, Tracked(name=name, steps=tuple(steps)))

        show = show_progress and bool(waiting)
        with Progress("Tracking", total, total - left, show=show, at_once=at_once) as progress:
            await for_each(takewhile(lambda _: outages < _OUTAGES, waiting), follow, at_once)


async def steps_of(
    dialogue: Dialogue, persona: Persona | None, models: DialogueModels[TrackSettings]
) -> AsyncIterator[Step]:
    """Where the transcript has the persona's own turns, those are what the others heard."""
    conversation = Conversation(models, dialogue.name, persona)

    def is_own(turn: Turn) -> bool:
        return persona is not None and same_speaker(turn.speaker, persona.name)

    scripted = any(is_own(turn) for turn, _ in dialogue.turns)
    for turn, evidence in dialogue.turns:
        state = None
        if persona and not is_own(turn):
            state = await conversation.respond(turn, evidence, aloud=not scripted)
        elif not persona and turn.speaker:
            state = await conversation.follow(turn, evidence)
        else:
            await conversation.hear(turn)
        yield Step(turn=turn, state=state)

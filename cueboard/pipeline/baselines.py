"""The paper's baselines: one call with the frames and the transcript, and no citations."""

from typing import TYPE_CHECKING

from cueboard.backbone.asker import Asker
from cueboard.core.errors import ClipError
from cueboard.pipeline.forms import Direct, Reasoned, closed_to
from cueboard.pipeline.prediction import Answer
from cueboard.scoring.vocabulary import Vocabulary

if TYPE_CHECKING:
    from cueboard.media.signals import Signals


async def answer(
    signals: "Signals", asker: Asker, vocabulary: Vocabulary, *, reasoned: bool
) -> Answer:
    if not (signals.frames or signals.transcript):
        raise ClipError("it has no frames or words, and the baselines cannot hear")
    name, form, tokens = ("cot", Reasoned, 700) if reasoned else ("direct", Direct, 360)
    prompt = asker.prompts.render(
        f"baseline/{name}",
        tuple(frame.pixels for frame in signals.frames),
        frames=len(signals.frames),
        transcript=signals.transcript,
        labels=vocabulary.explained,
    )
    reply: Direct | None = await asker.form(
        "baseline", prompt, closed_to(form, vocabulary.closed), tokens
    )
    if reply is None:
        raise asker.no_answer()
    return Answer(
        labels=reply.label_set(vocabulary.closed),
        confidence=reply.confidence,
        description=reply.description,
        reasoning=reply.reasoning if isinstance(reply, Reasoned) else None,
    )

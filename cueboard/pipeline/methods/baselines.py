"""The paper's baselines: one call with the frames and the transcript, and no citations."""

from cueboard.core.errors import ClipError
from cueboard.core.roles import BASELINE
from cueboard.pipeline.methods.forms import Direct, Reasoned, closed_to
from cueboard.pipeline.methods.method import Method
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer, sentences_in
from cueboard.sources.context import Context


class Baseline(Method):
    other_roles = (BASELINE,)

    def __init__(self, name: str, *, reasoned: bool = False) -> None:
        self.name = name
        self._form: type[Direct] = Reasoned if reasoned else Direct
        self._tokens = 700 if reasoned else 360

    async def answer(self, context: Context, panel: Panel) -> Answer:
        signals, asker, vocabulary = context.signals, context.asker, context.vocabulary
        if not (signals.frames or signals.transcript):
            raise ClipError("it has no frames or words, and the baselines cannot hear")
        prompt = asker.prompts.render(
            f"baseline/{self.name}",
            tuple(frame.pixels for frame in signals.frames),
            frames=len(signals.frames),
            transcript=signals.transcript,
            labels=vocabulary.explained,
        )
        form = closed_to(self._form, vocabulary.closed)
        reply: Direct | None = await asker.form(BASELINE, prompt, form, self._tokens)
        if reply is None:
            raise asker.no_answer()
        return Answer(
            labels=reply.label_set(vocabulary.closed),
            confidence=reply.confidence,
            description="",
            reasoning=reply.reasoning if isinstance(reply, Reasoned) else None,
        ).saying(sentences_in(reply.description))

"""The paper's three agents, whose model writes whole claims, citations and numbers included."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from cueboard.pipeline.methods.forms import Form, Heard, Quoted, Seen
from cueboard.scoring.lexicon import emotion_meant
from cueboard.sources.acoustic import ACOUSTIC
from cueboard.sources.agent import Agent
from cueboard.sources.board import Claim, QuoteCitation, ReportedProsody, SpanCitation
from cueboard.sources.context import Context
from cueboard.sources.lexical import LEXICAL
from cueboard.sources.visual import VISUAL, cite_frame

if TYPE_CHECKING:
    from cueboard.media.signals import Signals


class _Reporter(NamedTuple):
    shown: Callable[["Signals"], dict[str, Any]]
    form: type[Form]
    tokens: int
    cited: Callable[[Any, "Signals"], dict[str, Any]]


REPORTERS: dict[Agent, _Reporter] = {
    VISUAL: _Reporter(
        lambda signals: {"frames": signals.shots},
        Seen,
        320,
        lambda seen, signals: {"citation": cite_frame(seen.frame, signals)},
    ),
    ACOUSTIC: _Reporter(
        lambda signals: {"speech": signals.speech},
        Heard,
        480,
        lambda heard, _: {
            "citation": SpanCitation(start=heard.start, end=heard.end),
            "prosody": ReportedProsody.model_validate(heard, from_attributes=True),
        },
    ),
    LEXICAL: _Reporter(
        lambda signals: {"transcript": signals.transcript},
        Quoted,
        420,
        lambda quoted, _: {"citation": QuoteCitation(quote=quoted.quote)},
    ),
}


async def report(agent: Agent, context: Context, question: str | None = None) -> list[Claim]:
    own, signals, asker = REPORTERS[agent], context.signals, context.asker
    if not all((shown := own.shown(signals)).values()):
        return []
    pictures = tuple(frame.pixels for frame in signals.frames if agent.role.sees)
    prompt = asker.prompts.render(f"paper/{agent.name}", pictures, **shown, question=question)
    written: Any = await asker.form(agent.role, prompt, own.form, own.tokens)
    return [
        agent.claim(
            signals,
            one.cue,
            reading=f"suggests {one.emotion}",
            label=emotion_meant(one.emotion),
            question=question,
            **own.cited(one, signals),
        )
        for one in (written.claims if written else [])
    ]

"""The paper's three agents, whose model writes whole claims, citations and numbers included."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cueboard.pipeline.methods.forms import (
    Form,
    Heard,
    HeardClaim,
    Quoted,
    QuotedClaim,
    Seen,
    SeenClaim,
)
from cueboard.scoring.lexicon import emotion_meant
from cueboard.sources.acoustic import ACOUSTIC
from cueboard.sources.agent import Agent
from cueboard.sources.board import Claim, ReportedProsody, SpanCitation
from cueboard.sources.context import Context
from cueboard.sources.lexical import LEXICAL, cite_words
from cueboard.sources.visual import VISUAL, cite_frame

if TYPE_CHECKING:
    from cueboard.media.signals import Signals


class _Reporter(NamedTuple):
    shown: Callable[[Signals], dict[str, Any]]
    form: type[Form]
    tokens: int
    cited: Callable[[Sequence[Any], Signals], Awaitable[list[dict[str, Any]]]]


async def _frames(claims: Sequence[SeenClaim], signals: Signals) -> list[dict[str, Any]]:
    return [{"citation": cite_frame(seen.frame, signals)} for seen in claims]


async def _spans(claims: Sequence[HeardClaim], _: Signals) -> list[dict[str, Any]]:
    return [
        {
            "citation": SpanCitation(start=heard.start, end=heard.end),
            "prosody": ReportedProsody.model_validate(heard, from_attributes=True),
        }
        for heard in claims
    ]


async def _quotations(claims: Sequence[QuotedClaim], signals: Signals) -> list[dict[str, Any]]:
    return [{"citation": one} for one in await cite_words([one.quote for one in claims], signals)]


REPORTERS: dict[Agent, _Reporter] = {
    VISUAL: _Reporter(lambda signals: {"frames": signals.shots}, Seen, 320, _frames),
    ACOUSTIC: _Reporter(lambda signals: {"speech": signals.speech}, Heard, 480, _spans),
    LEXICAL: _Reporter(
        lambda signals: {"transcript": signals.transcript}, Quoted, 420, _quotations
    ),
}


async def report(agent: Agent, context: Context, question: str | None = None) -> list[Claim]:
    own, signals, asker = REPORTERS[agent], context.signals, context.asker
    if not all((shown := own.shown(signals)).values()):
        return []
    pictures = tuple(frame.pixels for frame in signals.frames if agent.role.sees)
    prompt = asker.prompts.render(f"paper/{agent.name}", pictures, **shown, question=question)
    written: Any = await asker.form(agent.role, prompt, own.form, own.tokens)
    claims = written.claims if written else []
    cited = await own.cited(claims, signals)
    return [
        agent.claim(
            signals,
            one.cue,
            reading=f"suggests {one.emotion}",
            label=emotion_meant(one.emotion),
            question=question,
            **more,
        )
        for one, more in zip(claims, cited, strict=True)
    ]

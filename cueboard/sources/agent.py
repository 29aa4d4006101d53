"""An agent: code picks and cites the evidence in one signal, and a model reads it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cueboard.backbone.protocol import Prompt, Prose
from cueboard.core.concurrency import together
from cueboard.core.quotations import quoted
from cueboard.scoring.lexicon import as_noun
from cueboard.scoring.probabilities import Probabilities, likeliest, unless_blank
from cueboard.sources.board import Board, Citation, Claim, QuoteCitation, by_agent
from cueboard.sources.context import Context
from cueboard.sources.model_source import ModelSource, in_labels
from cueboard.sources.source import Opinion, Reading
from cueboard.sources.witness import Refuted
from cueboard.sources.wording import WORDING

if TYPE_CHECKING:
    from cueboard.media.signals import Signals

_BLANK_DISCOUNT = 0.8
_SPECULATION = re.compile(
    r""", (?:possibly|perhaps|likely|probably|which|suggesting|indicating|conveying)\b[^"]*$"""
)


class Agent(ModelSource, ABC):
    cites: type[Citation]

    @abstractmethod
    async def observe(self, signals: Signals) -> list[Claim]:
        """What code alone can cite and describe, as claims that have no reading yet."""

    @abstractmethod
    async def weigh(
        self, claim: Claim, context: Context, options: Sequence[str], question: str | None = None
    ) -> Probabilities | None:
        """The model's reading of what a claim cites; None if its answer is malformed."""

    async def claims(self, context: Context) -> list[Claim]:
        return await self.read_all(await self.observe(context.signals), context)

    async def read_all(self, observed: Sequence[Claim], context: Context) -> list[Claim]:
        claims = await together(self.read(claim, context) for claim in observed)
        return [claim for claim in claims if claim]

    async def read(self, claim: Claim, context: Context) -> Claim | None:
        found = await self.weigh(claim, context, context.vocabulary.options)
        return read_as(claim, found) if found else None

    async def vote(self, context: Context) -> Opinion | None:
        if not (mean := self.mean_reading(context.board)):
            return None
        support = self.support(context.signals) * unless_blank(mean, _BLANK_DISCOUNT)
        return in_labels(mean, context.vocabulary, support, {})

    async def impression(
        self, prompt: Prompt, context: Context, refuted: Sequence[Refuted] = ()
    ) -> str | None:
        """What a strong model says of the signal, unless the measurements refute it."""
        asker = context.asker
        if not await asker.is_strong(self.role):
            return None
        if not (text := await asker.prose(self.role, prompt, Prose(1, 72))):
            return None
        says = await together(
            asker.entails(self.role, (text, one.statements[0])) for one in refuted
        )
        return as_cue(text) if all(one is False for one in says) else None

    def support(self, signals: Signals) -> float:
        return 1.0

    def behind(self, board: Board) -> list[Claim]:
        """Answers to questions are left out."""
        return [one for one in by_agent(board, self.name) if one.odds and not one.question]

    def told(self, reading: Reading) -> str:
        own = [one for one in reading.claims if not one.cites_earlier_turn]
        cited = (one.citation for one in own)
        shown = [quoted(one.quote) for one in cited if isinstance(one, QuoteCitation)]
        noun = " and ".join(shown) or WORDING[self.cites.about].noun
        cues = "; ".join(dict.fromkeys(one.cue for one in own if one.measured))
        setting = (
            f" ({cues})" if cues else " after the turn before" * bool(reading.claims and not own)
        )
        return f"the model reads {noun} as {reading.word}{setting}"

    def mean_reading(self, board: Board) -> Probabilities:
        each = [one.odds for one in self.behind(board) if one.odds]
        labels = each[0] if each else ()
        return {label: round(sum(one[label] for one in each) / len(each), 4) for label in labels}


def read_as(claim: Claim, probabilities: Probabilities, **more: object) -> Claim:
    label = likeliest(probabilities)
    read = {"odds": probabilities, "label": label, "reading": suggests(label)}
    return claim.model_copy(update=read | more)


def suggests(label: str) -> str:
    return f"suggests {as_noun(label)}"


def as_cue(sentence: str) -> str:
    """A cue says what is there. What it may mean is the reading, which is weighed apart."""
    cue = _SPECULATION.sub("", sentence).removesuffix(".").replace("The person's ", "The ")
    return cue[:1].lower() + cue[1:]

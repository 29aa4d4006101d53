"""What the three agents share: each reads one kind of signal, in each method's way."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from cueboard.backbone.asker import Asker
from cueboard.scoring.lexicon import as_noun
from cueboard.scoring.probabilities import Probabilities, likeliest
from cueboard.sources.board import AgentName, Citation, Claim

if TYPE_CHECKING:
    from cueboard.media.signals import Signals

_SPECULATION = re.compile(
    r""", (?:possibly|perhaps|likely|probably|which|suggesting|indicating|conveying)\b[^"]*$"""
)


class Agent(ABC):
    name: ClassVar[AgentName]

    def __init__(self, signals: "Signals", asker: Asker) -> None:
        self._signals = signals
        self._asker = asker

    @abstractmethod
    async def read(self, options: Sequence[str]) -> list[Claim]:
        """Under `full`: code picks and cites the evidence, and the model weighs the options."""

    @abstractmethod
    async def reconsider(
        self, claim: Claim, question: str, options: Sequence[str]
    ) -> Probabilities | None:
        """Under `full`: weigh the options again for what one of its claims cites."""

    @abstractmethod
    async def report(self, question: str | None = None) -> list[Claim]:
        """Under `paper`: the model writes whole claims, citations and numbers included."""

    @abstractmethod
    def measure(self, reading: str) -> list[Claim]:
        """Under `quick`: code picks, cites and describes the evidence, and precedent reads it."""

    @abstractmethod
    def _hash(self, citation: Citation) -> str | None: ...

    def _claim(
        self, cue: str, reading: str | Probabilities, citation: Citation, **more: object
    ) -> Claim:
        odds = None if isinstance(reading, str) else reading
        return Claim.model_validate(
            {
                "agent": self.name,
                "cue": cue,
                "reading": suggests(odds) if odds else reading,
                "citation": citation,
                "hash": self._hash(citation),
                "odds": odds,
                **more,
            }
        )


def as_cue(sentence: str) -> str:
    """A cue says what is there. What it may mean is the reading, which is weighed apart."""
    cue = _SPECULATION.sub("", sentence).removesuffix(".").replace("The person's ", "The ")
    return cue[:1].lower() + cue[1:]


def suggests(odds: Probabilities) -> str:
    return f"suggests {as_noun(likeliest(odds))}"

"""What the rest of cueboard needs to know of a method."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

from cueboard.core.roles import Role
from cueboard.index.channel import Channel
from cueboard.index.summary import IndexSummary
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer
from cueboard.sources.context import Context
from cueboard.sources.source import Source

PatchKind = Literal["rule", "precedent", "weights"]


class Pace(NamedTuple):
    """Rough seconds for an utterance on 2 cores with the default models."""

    text: float = 0.7
    sound: float = 0.9
    video: float = 3.2


class Method(ABC):
    name: str
    sources: tuple[Source, ...] = ()
    other_roles: tuple[Role, ...] = ()
    pools_votes = False
    """If so, it also reads earlier turns, has the starter, and can be calibrated and replayed."""
    patches: tuple[PatchKind, ...] = ()
    pace = Pace()

    @abstractmethod
    async def answer(self, context: Context, panel: Panel) -> Answer: ...

    @property
    def roles(self) -> tuple[Role, ...]:
        return (*(source.role for source in self.sources if source.role), *self.other_roles)

    @property
    def channels(self) -> list[Channel]:
        return list(dict.fromkeys(one for source in self.sources for one in source.channels))

    def searched(self, index: IndexSummary) -> list[Channel]:
        """Channels without weight are searched only for want of others, to show precedents."""
        held = [channel for channel in self.channels if channel.name in index.channels]
        return [channel for channel in held if index.channels[channel.name].weight] or held

    def prompts_of(self, source: str, *, describing: bool = False) -> list[str]:
        """Those that a rule for that source is added to."""
        return [f"{self.name}/{source}"]

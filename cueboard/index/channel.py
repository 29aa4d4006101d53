"""A channel: one way of turning a segment into a vector. The sources of precedent define them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Sized
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from cueboard.core.records import Floats

if TYPE_CHECKING:
    from cueboard.core.hardware import Hardware
    from cueboard.core.hub import ModelFiles
    from cueboard.media.signals import Signals

Recipe = Mapping[str, Any]


class Encoder(Protocol):
    def encode(self, signal: Any, /) -> Floats: ...


class Channel(ABC):
    name: str
    model: str
    """The default encoder."""
    recipe: ClassVar[Recipe] = {}
    """For a new index, which stores it and is searched by its own from then on."""
    is_fitted = True
    """Whether it is mapped onto the labels and votes. If not, it is searched by cosine."""
    is_presumed_useful = True
    """Whether it votes even where too few clips show that it tells their labels."""
    doubts_outliers_early = True
    """Whether its vote fades from the median distance on, and not only past the limit."""
    baseline_space: str | None = None
    """The name of a second space, of its vectors less their speaker's mean."""
    reads_earlier_turns = False

    @abstractmethod
    def signal(self, signals: Signals, description: str, recipe: Recipe) -> Sized:
        """What its encoder is given; empty if the segment has nothing for it."""

    @abstractmethod
    def load(self, files: ModelFiles, hardware: Hardware, recipe: Recipe) -> Encoder:
        """It imports its libraries here, so that commands without models start at once."""

    def model_for(self, texts: Sequence[str | None]) -> str:
        """For a new index of clips with these transcripts."""
        return self.model

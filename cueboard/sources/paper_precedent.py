"""The paper's precedent: the nearest by description and by whole frames, at equal weight."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cueboard.index.channel import Channel, Encoder, Recipe
from cueboard.sources.face_precedent import FaceChannel
from cueboard.sources.precedent import PrecedentSource
from cueboard.sources.words_precedent import WordsChannel

if TYPE_CHECKING:
    from cueboard.core.hardware import Hardware
    from cueboard.core.hub import ModelFiles
    from cueboard.media.frames import Frame
    from cueboard.media.signals import Signals


class DescriptionChannel(Channel):
    name = "description"
    model = WordsChannel.model
    is_fitted = False

    def signal(self, signals: Signals, description: str, recipe: Recipe) -> str:
        return description

    def load(self, files: ModelFiles, hardware: Hardware, recipe: Recipe) -> Encoder:
        from cueboard.index.paper_features import DescriptionEncoder

        return DescriptionEncoder(files, hardware)


class PictureChannel(Channel):
    name = "picture"
    model = FaceChannel.model
    is_fitted = False

    def signal(self, signals: Signals, description: str, recipe: Recipe) -> Sequence[Frame]:
        return () if signals.opened.still else signals.frames

    def load(self, files: ModelFiles, hardware: Hardware, recipe: Recipe) -> Encoder:
        from cueboard.index.paper_features import PictureEncoder

        return PictureEncoder(files, hardware)


class PaperPrecedent(PrecedentSource):
    """It casts no vote. The integrator is shown what it finds."""

    channels = (DescriptionChannel(), PictureChannel())

    def __init__(self) -> None:
        super().__init__("fused")
        self.name = "precedent"


FUSED = PaperPrecedent()

"""Precedent by how the face looks."""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from cueboard.core.records import Picture
from cueboard.index.channel import Channel, Encoder, Recipe
from cueboard.index.entry import FACES_A_SEGMENT
from cueboard.sources.context import Context
from cueboard.sources.precedent import PrecedentSource
from cueboard.sources.source import Opinion

if TYPE_CHECKING:
    from cueboard.core.hardware import Hardware
    from cueboard.core.hub import ModelFiles
    from cueboard.media.signals import Signals


class FaceChannel(Channel):
    name = "face"
    model = "facebook/dinov2-small"
    recipe: ClassVar[Recipe] = {
        "faces": FACES_A_SEGMENT,
        "margin": 0.1,
        "detail": 48,  # all faces are seen this coarsely and in grey, so that corpora compare
        "patches": 12,
        "bands": 3,  # brows, cheeks and mouth
    }

    def signal(self, signals: Signals, description: str, recipe: Recipe) -> list[Picture]:
        return [signals.face(one, recipe["margin"]) for one in signals.face_shots(recipe["faces"])]

    def load(self, files: ModelFiles, hardware: Hardware, recipe: Recipe) -> Encoder:
        from cueboard.index.features import FaceEncoder

        return FaceEncoder(files, hardware, recipe["detail"], recipe["patches"], recipe["bands"])


class FacePrecedent(PrecedentSource):
    reads = "picture"
    channels = (FaceChannel(),)

    async def vote(self, context: Context) -> Opinion | None:
        found = await super().vote(context)
        return found and replace(found, support=found.support * context.signals.face_support)


FACE = FacePrecedent(FaceChannel.name)

"""Precedent by how the voice sounds, as it is or against its speaker's mean."""

from typing import TYPE_CHECKING, ClassVar

from cueboard.core.records import Floats
from cueboard.index.channel import Channel, Encoder, Recipe
from cueboard.sources.precedent import PrecedentSource

if TYPE_CHECKING:
    from cueboard.core.hardware import Hardware
    from cueboard.core.hub import ModelFiles
    from cueboard.media.signals import Signals


class VoiceChannel(Channel):
    name = "voice"
    model = "openai/whisper-base"
    recipe: ClassVar[Recipe] = {"layers": 9}
    baseline_space: str = "speaker_voice"

    def signal(self, signals: Signals, description: str, recipe: Recipe) -> Floats:
        return signals.opened.voice(signals.segment)

    def load(self, files: ModelFiles, hardware: Hardware, recipe: Recipe) -> Encoder:
        from cueboard.index.features import VoiceEncoder

        return VoiceEncoder(files, hardware, recipe["layers"])


class VoicePrecedent(PrecedentSource):
    reads = "sound"
    channels = (VoiceChannel(),)


VOICE = VoicePrecedent(VoiceChannel.name)
SPEAKER_VOICE = VoicePrecedent(VoiceChannel.baseline_space)

"""Which encoder serves each channel, and what of a segment it is given."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Protocol

from cueboard.core.errors import SetupError
from cueboard.core.hardware import Hardware
from cueboard.core.hub import ModelFiles, fetch
from cueboard.core.records import Floats
from cueboard.index.entry import FACES_A_SEGMENT, Channel, EncoderUsed, Vectors
from cueboard.index.features import FaceEncoder, VoiceEncoder, WordsEncoder
from cueboard.index.paper_features import DescriptionEncoder, PictureEncoder
from cueboard.media.signals import Signals

_SENTENCES = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_ENCODERS: dict[Channel, str] = {
    "voice": "openai/whisper-base",
    "face": "facebook/dinov2-small",
    "words": _SENTENCES,
    "description": _SENTENCES,
    "picture": "facebook/dinov2-small",
}


class Encoder(Protocol):
    def encode(self, signal: Any, /) -> Floats: ...


_KINDS: dict[Channel, Callable[[ModelFiles, Hardware], Encoder]] = {
    "voice": VoiceEncoder,
    "face": FaceEncoder,
    "words": WordsEncoder,
    "description": DescriptionEncoder,
    "picture": PictureEncoder,
}


class Encoders:
    """Each loads when it is first needed. An index's `pinned` encoders admit no other weights."""

    def __init__(
        self,
        pinned: Mapping[Channel, EncoderUsed],
        chosen: Mapping[Channel, str],
        hardware: Hardware,
    ) -> None:
        self.used = dict(pinned)
        self._chosen, self._hardware = chosen, hardware
        self._loaded: dict[Channel, Encoder] = {}
        for channel in pinned.keys() & chosen.keys():
            self._files(channel)

    def encode(self, signals: Signals, channels: Collection[Channel], description: str) -> Vectors:
        """A vector for each of the channels that has something to encode."""
        given: dict[Channel, Any] = {
            "voice": signals.source.voice(signals.segment),
            "face": [signals.face(shot) for shot in signals.face_shots(FACES_A_SEGMENT)],
            "words": signals.transcript,
            "description": description,
            "picture": () if signals.source.still else signals.frames,
        }
        return {one: self.of(one).encode(given[one]) for one in channels if len(given[one])}

    def of(self, channel: Channel) -> Encoder:
        if channel not in self._loaded:
            self._loaded[channel] = _KINDS[channel](self._files(channel), self._hardware)
        return self._loaded[channel]

    def _files(self, channel: Channel) -> ModelFiles:
        pinned = self.used.get(channel)
        files = fetch(
            self._chosen.get(channel) or (pinned.name if pinned else DEFAULT_ENCODERS[channel])
        )
        if pinned is None:
            self.used[channel] = EncoderUsed(
                name=files.name, revision=files.revision, weights=files.weights_hash()
            )
            return files
        if files.weights_hash() == pinned.weights:
            return files
        if files.name == pinned.name:
            files = fetch(pinned.name, pinned.revision)  # the hub's latest has moved on
        if files.weights_hash() != pinned.weights:
            raise SetupError(
                f"the index was made with another {channel} encoder: {pinned.name} at "
                f"{pinned.revision[:8]}, not {files.name} at {files.revision[:8]}; "
                "use that one, or build a new index"
            )
        return files

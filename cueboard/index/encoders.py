"""Which encoder serves each channel, and by which recipe."""

from collections.abc import Iterable, Mapping

from cueboard.core.errors import SetupError
from cueboard.core.hardware import Hardware
from cueboard.core.hub import ModelFiles, fetch
from cueboard.index.channel import Channel, Encoder, Recipe
from cueboard.index.entry import EncoderUsed, Vectors
from cueboard.media.signals import Signals


class Encoders:
    """Each loads when it is first needed. An index's `pinned` encoders admit no other weights."""

    def __init__(
        self,
        channels: Mapping[str, Channel],
        pinned: Mapping[str, EncoderUsed],
        chosen: Mapping[str, str],
        hardware: Hardware,
    ) -> None:
        self.used = dict(pinned)
        self._channels, self._chosen, self._hardware = channels, chosen, hardware
        self._loaded: dict[str, Encoder] = {}
        for name, used in pinned.items():
            if name not in channels or used.recipe.keys() != channels[name].recipe.keys():
                raise SetupError(
                    f"the index's {name} vectors follow a recipe that this cueboard does not know; "
                    "upgrade cueboard, or build a new index"
                )
            if name in chosen:
                self._files(name)

    def encode(self, signals: Signals, channels: Iterable[str], description: str) -> Vectors:
        """A vector for each of the channels that has something to encode."""
        return {
            name: self.of(name).encode(signal)
            for name in channels
            if len(signal := self._channels[name].signal(signals, description, self._recipe(name)))
        }

    def of(self, name: str) -> Encoder:
        if name not in self._loaded:
            files, recipe = self._files(name), self._recipe(name)
            self._loaded[name] = self._channels[name].load(files, self._hardware, recipe)
        return self._loaded[name]

    def _recipe(self, name: str) -> Recipe:
        return self.used[name].recipe if name in self.used else self._channels[name].recipe

    def _files(self, name: str) -> ModelFiles:
        pinned, channel = self.used.get(name), self._channels[name]
        files = fetch(self._chosen.get(name) or (pinned.name if pinned else channel.model))
        if pinned is None:
            self.used[name] = EncoderUsed(
                name=files.name,
                revision=files.revision,
                weights=files.weights_hash(),
                recipe=dict(channel.recipe),
            )
            return files
        if files.weights_hash() == pinned.weights:
            return files
        if files.name == pinned.name:
            files = fetch(pinned.name, pinned.revision)  # the hub's latest has moved on
        if files.weights_hash() != pinned.weights:
            raise SetupError(
                f"the index was made with another {name} encoder: {pinned.name} at "
                f"{pinned.revision[:8]}, not {files.name} at {files.revision[:8]}; "
                "use that one, or build a new index"
            )
        return files

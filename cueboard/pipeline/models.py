"""What is slow to load, and serves any prompts and index."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import get_args

from cueboard.backbone.defaults import defaults_for
from cueboard.backbone.roles import Backbones, open_backbones
from cueboard.core.clip import Clip
from cueboard.core.hardware import Hardware, compute, find_hardware
from cueboard.core.records import Modality, ModelUsed
from cueboard.core.settings import RunSettings
from cueboard.formats.suffixes import AUDIO_SUFFIXES, STILL_SUFFIXES
from cueboard.index.contents import Contents
from cueboard.index.encoders import Encoders
from cueboard.index.search import Index
from cueboard.media.models import MediaModels
from cueboard.media.signals import SignalReader
from cueboard.pipeline.async_recognizer import AsyncRecognizer
from cueboard.pipeline.methods import METHODS
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.retrieval import Retriever
from cueboard.pipeline.setup import Setup
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.registry import CHANNELS, own_sources, precedent_statuses
from cueboard.sources.source import Conditions


@dataclass
class Models:
    settings: RunSettings
    hardware: Hardware
    backbones: Backbones
    media_models: MediaModels
    reader: SignalReader
    used: dict[str, ModelUsed]
    signals: set[Modality]
    encoders_kind: type[Encoders] = Encoders
    _encoders: dict[str, Encoders] = field(default_factory=dict)

    @classmethod
    async def load(
        cls,
        settings: RunSettings,
        earlier: Mapping[str, ModelUsed],
        cleanup: AsyncExitStack,
        clips: Sequence[Clip] = (),
    ) -> Models:
        """Defaults depend on free memory and the network, so a resumed run keeps its `earlier`.

        Without `clips` that need them, the models for recordings load at their first use.
        """
        hardware, roles = (
            find_hardware(settings.device, settings.precision),
            METHODS[settings.method].roles,
        )
        backbones, used = await open_backbones(roles, settings, hardware, earlier, cleanup)
        transcriber = settings.transcriber or defaults_for(hardware.free_gb).transcriber
        media_models = MediaModels(
            hardware,
            settings.face_detector,
            transcriber,
            settings.language,
            earlier,
            settings.models,
        )
        if any(clip.path for clip in clips):
            used |= await compute(media_models.load)
        reader = SignalReader(
            media_models, settings.without, settings.speakers, peaks=peaks_wanted(settings)
        )
        return cls(settings, hardware, backbones, media_models, reader, used, _signals_of(clips))

    async def recognizer(self, setup: Setup, vocabulary: Vocabulary) -> AsyncRecognizer:
        method, summary, on_cpu = setup.method, setup.summary, self.hardware.device == "cpu"
        conditions = Conditions(
            {role: backbone.name for role, backbone in self.backbones.items()},
            summary.hash if summary else None,
            precedent_statuses(summary),
            {name: own.weight for name, own in summary.channels.items()} if summary else {},
        )
        sources = [*method.sources, *own_sources(setup.settings.sources)]
        panel, retriever = Panel(sources, setup.prompts.weights, conditions), None
        if setup.index and method.channels:
            encoders = await compute(self._encoders_for, setup.index)
            channels = method.searched(setup.index.summary)
            retriever = Retriever(Index(setup.index), channels, encoders, vocabulary, panel.weights)
        return AsyncRecognizer(
            setup,
            self.reader,
            self.backbones,
            retriever,
            vocabulary,
            panel,
            calibrated=method.pools_votes and panel.is_calibrated(self.signals),
            at_once=self.settings.concurrency or (16 if on_cpu else 64),
            reads_beside=not on_cpu,
        )

    async def loaded_later(self) -> dict[str, ModelUsed]:
        return self.media_models.loaded_later()

    def _encoders_for(self, index: Contents) -> Encoders:
        pinned, chosen = index.summary.encoders, self.settings.encoders
        if (key := repr(pinned)) not in self._encoders:
            self._encoders[key] = self.encoders_kind(CHANNELS, pinned, chosen, self.hardware)
        return self._encoders[key]


def peaks_wanted(settings: RunSettings) -> int:
    """The paper and its baselines show the model the sampled frames alone."""
    return settings.face_frames if METHODS[settings.method].pools_votes else 0


def _signals_of(clips: Sequence[Clip]) -> set[Modality]:
    """It goes by suffixes, so it decides only what is said to be uncalibrated."""
    suffixes = {clip.path.suffix.lower() for clip in clips if clip.path}
    signals: set[Modality] = set() if clips else set(get_args(Modality))
    if suffixes - AUDIO_SUFFIXES:
        signals.add("picture")
    if suffixes - STILL_SUFFIXES:
        signals |= {"sound", "words"}
    if any(clip.text for clip in clips):
        signals.add("words")
    return signals

"""Loading everything a run's pipeline needs, before any clip is read."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from cueboard.backbone.defaults import defaults_for
from cueboard.backbone.prompt_set import PromptSet
from cueboard.backbone.roles import Backbones, open_backbones
from cueboard.backbone.weights import Voter, Weights, precedent_statuses
from cueboard.core.clip import Clip
from cueboard.core.hardware import Hardware, compute, find_hardware
from cueboard.core.records import ModelUsed
from cueboard.core.settings import Method, Role, Settings
from cueboard.formats.suffixes import AUDIO_SUFFIXES, STILL_SUFFIXES
from cueboard.index.contents import Contents
from cueboard.index.encoders import Encoders
from cueboard.index.entry import PAPER_CHANNELS
from cueboard.index.search import Index
from cueboard.media.models import MediaModels
from cueboard.media.signals import SignalReader
from cueboard.pipeline.recognizer import AsyncRecognizer
from cueboard.pipeline.retrieval import Retriever
from cueboard.scoring.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_AGENT_ROLES: tuple[Role, ...] = ("visual", "acoustic", "lexical", "integrator", "critic")
_ROLES: dict[Method, tuple[Role, ...]] = {
    "full": _AGENT_ROLES,
    "paper": _AGENT_ROLES,
    "quick": (),
    "direct": ("baseline",),
    "cot": ("baseline",),
}


@dataclass
class Models:
    """What is slow to load, and serves any prompts and index."""

    settings: Settings
    hardware: Hardware
    backbones: Backbones
    media_models: MediaModels
    reader: SignalReader
    used: dict[str, ModelUsed]
    encoders_kind: type[Encoders] = Encoders
    _encoders: dict[str, Encoders] = field(default_factory=dict)

    @classmethod
    async def load(
        cls,
        settings: Settings,
        earlier: Mapping[str, ModelUsed],
        cleanup: AsyncExitStack,
        clips: Sequence[Clip],
    ) -> "Models":
        """Defaults depend on free memory and the network, so a resumed run keeps its `earlier`."""
        hardware = find_hardware(settings.device, settings.precision)
        backbones, used = await open_backbones(
            _ROLES[settings.method], settings, hardware, earlier, cleanup
        )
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
        reader = SignalReader(media_models, settings.without, settings.speakers)
        return cls(settings, hardware, backbones, media_models, reader, used)

    async def pipeline(
        self,
        prompts: PromptSet,
        index: Contents | None,
        vocabulary: Vocabulary,
        clips: Sequence[Clip],
    ) -> AsyncRecognizer:
        settings, backbones = self.settings, self.backbones
        retriever = None
        if _is_of_use(index, settings.method) and index:
            encoders = await compute(self._encoders_for, index)
            fitted = prompts.weights.indexes.get(index.summary.hash, {})
            retriever = Retriever(
                Index(index), encoders, vocabulary, fitted, fused=settings.method == "paper"
            )
        weights: dict[str, float] = {}
        calibrated = settings.method == "quick"
        if settings.method == "full":
            weights, calibrated = _model_weights(
                prompts.weights, backbones, index, _likely_voters(clips)
            )
        at_once = settings.concurrency or (16 if self.hardware.device == "cpu" else 64)
        return AsyncRecognizer(
            settings,
            self.reader,
            backbones,
            prompts,
            retriever,
            vocabulary,
            weights,
            calibrated,
            at_once,
            reads_beside=self.hardware.device != "cpu",
        )

    async def loaded_later(self) -> dict[str, ModelUsed]:
        return self.media_models.loaded_later()

    def _encoders_for(self, index: Contents) -> Encoders:
        pinned = index.summary.encoders
        if (key := repr(pinned)) not in self._encoders:
            self._encoders[key] = self.encoders_kind(pinned, self.settings.encoders, self.hardware)
        return self._encoders[key]


def _likely_voters(clips: Sequence[Clip]) -> set[Voter]:
    """It goes by suffixes, so it decides only what is said to be uncalibrated."""
    suffixes = {clip.path.suffix.lower() for clip in clips if clip.path}
    voters: set[Voter] = {"integrator"}
    if suffixes - AUDIO_SUFFIXES:
        voters.add("visual")
    if suffixes - STILL_SUFFIXES:
        voters |= {"acoustic", "lexical"}
    if any(clip.text for clip in clips):
        voters.add("lexical")
    return voters


def _model_weights(
    weights: Weights, backbones: Backbones, index: Contents | None, voters: Collection[str]
) -> tuple[dict[str, float], bool]:
    """Each voting role's weight, and whether all the `voters` were measured."""
    measured = {
        role: weights.measured(backbones[role].name, role, standing)
        for role, standing in precedent_statuses(index.summary if index else None).items()
    }
    if unmeasured := [role for role in measured if role in voters and measured[role] is None]:
        log.warning(
            "%s is uncalibrated (%s), so it is trusted by default and `confidence` is a guess. "
            "`cueboard calibrate` measures it on labelled clips.",
            " and ".join(dict.fromkeys(backbones[role].name for role in unmeasured)),
            ", ".join(unmeasured),
        )
    found: dict[str, float] = {
        role: weights.prior.get(role, 0.0) if w is None else w for role, w in measured.items()
    }
    return found, not unmeasured


def _is_of_use(index: Contents | None, method: Method) -> bool:
    """Says why, where the index is of little or none."""
    channels = index.summary.channels if index else {}
    if method == "quick" and not any(channel.weight for channel in channels.values()):
        log.warning("`quick` has no reliable precedent, so every clip gets the commonest label.")
    if index is None:
        return False
    if method in ("direct", "cot"):
        log.warning("The %s method uses no precedent, so the index is not read.", method)
        return False
    if method == "paper" and not channels.keys() & PAPER_CHANNELS:
        log.warning(
            "The paper's retrieval needs descriptions or video, and this index has neither."
        )
    return True

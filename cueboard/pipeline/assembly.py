"""Loading everything a run's pipeline needs, before any clip is read."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from cueboard.backbone.cast import Cast, open_cast
from cueboard.backbone.defaults import defaults_for
from cueboard.hardware import Hardware, compute, find_hardware
from cueboard.index.contents import Contents
from cueboard.index.encoders import Encoders
from cueboard.index.entry import PAPER_CHANNELS
from cueboard.index.search import Index
from cueboard.media.clip import Clip
from cueboard.media.senses import Senses
from cueboard.media.signals import SignalReader
from cueboard.media.suffixes import AUDIO_SUFFIXES, STILL_SUFFIXES
from cueboard.pipeline.pipeline import Pipeline
from cueboard.pipeline.prompt_set import PromptSet
from cueboard.pipeline.retrieval import Retriever
from cueboard.pipeline.vocabulary import Vocabulary
from cueboard.pipeline.weights import Voter, Weights, standings
from cueboard.records import ModelUsed
from cueboard.settings import Method, Role, Settings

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
    cast: Cast
    senses: Senses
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
        cast, used = await open_cast(_ROLES[settings.method], settings, hardware, earlier, cleanup)
        transcriber = settings.transcriber or defaults_for(hardware.free_gb).transcriber
        senses = Senses(
            hardware,
            settings.face_detector,
            transcriber,
            settings.language,
            earlier,
            settings.models,
        )
        if any(clip.path for clip in clips):
            used |= await compute(senses.load)
        reader = SignalReader(senses, settings.without, settings.speakers)
        return cls(settings, hardware, cast, senses, reader, used)

    async def pipeline(
        self,
        prompts: PromptSet,
        index: Contents | None,
        vocabulary: Vocabulary,
        clips: Sequence[Clip],
    ) -> Pipeline:
        settings, cast = self.settings, self.cast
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
                prompts.weights, cast, index, _likely_voters(clips)
            )
        at_once = settings.concurrency or (16 if self.hardware.device == "cpu" else 64)
        return Pipeline(
            settings,
            self.reader,
            cast,
            prompts,
            retriever,
            vocabulary,
            weights,
            calibrated,
            at_once,
            reads_beside=self.hardware.device != "cpu",
        )

    async def loaded_later(self) -> dict[str, ModelUsed]:
        return self.senses.loaded_later()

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
    weights: Weights, cast: Cast, index: Contents | None, voters: Collection[str]
) -> tuple[dict[str, float], bool]:
    """Each voting role's weight, and whether all the `voters` were measured."""
    measured = {
        role: weights.measured(cast[role].name, role, standing)
        for role, standing in standings(index.summary if index else None).items()
    }
    if unmeasured := [role for role in measured if role in voters and measured[role] is None]:
        log.warning(
            "%s is uncalibrated (%s), so it is trusted by default and `confidence` is a guess. "
            "`cueboard calibrate` measures it on labelled clips.",
            " and ".join(dict.fromkeys(cast[role].name for role in unmeasured)),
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

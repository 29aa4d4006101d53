"""Loading the entailment scorer that the settings name."""

from contextlib import AsyncExitStack

from cueboard.backbone.defaults import defaults_for
from cueboard.backbone.entailment import Scorer
from cueboard.backbone.nli import NliScorer
from cueboard.backbone.prompted_entailment import PromptedScorer
from cueboard.backbone.roles import open_backbones
from cueboard.core.hardware import Hardware, compute
from cueboard.core.hub import fetch
from cueboard.core.roles import VERIFIER
from cueboard.core.settings import EntailmentSettings


async def open_scorer(
    settings: EntailmentSettings, hardware: Hardware, cleanup: AsyncExitStack
) -> Scorer:
    """Never from the server that a run names, since the run may have come from someone else."""
    if settings.entailment == "backbone":
        backbones, used = await open_backbones([VERIFIER], settings, hardware, {}, cleanup)
        return PromptedScorer(backbones[VERIFIER.name], used[VERIFIER.name])
    name = settings.entailment_model or defaults_for(hardware.free_gb).entailment
    return await compute(lambda: NliScorer(fetch(name), hardware))

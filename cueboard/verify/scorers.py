"""Loading the entailment scorer that the settings name."""

from contextlib import AsyncExitStack

from cueboard.backbone.cast import open_cast
from cueboard.backbone.defaults import defaults_for
from cueboard.hardware import Hardware, compute
from cueboard.hub import fetch
from cueboard.settings import Settings
from cueboard.verify.entailment import Scorer
from cueboard.verify.nli import NliScorer
from cueboard.verify.prompted import PromptedScorer


async def open_scorer(settings: Settings, hardware: Hardware, cleanup: AsyncExitStack) -> Scorer:
    """Never from the server that a run names, since the run may have come from someone else."""
    if settings.entailment == "backbone":
        cast, used = await open_cast(["verifier"], settings, hardware, {}, cleanup)
        return PromptedScorer(cast["verifier"], used["verifier"])
    name = settings.entailment_model or defaults_for(hardware.free_gb).entailment
    return await compute(lambda: NliScorer(fetch(name), hardware))

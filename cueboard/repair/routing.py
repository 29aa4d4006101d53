"""Which patches a round's clusters call for, and which prompts each rule goes to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from cueboard.core.settings import FindingKind, RepairSettings
from cueboard.pipeline.methods import METHODS
from cueboard.pipeline.methods.method import PatchKind
from cueboard.repair.clusters import kind_of
from cueboard.repair.ledger import Failures
from cueboard.sources.precedent import RETRIEVAL
from cueboard.sources.registry import SOURCES

_PROMPTED = [source.name for source in SOURCES if source.role]


@dataclass(frozen=True)
class Plan:
    kind: PatchKind
    clusters: tuple[Failures, ...]
    prompts: tuple[str, ...] = ()


def heeded_findings(settings: RepairSettings) -> tuple[FindingKind, ...]:
    """The paper has no replay."""
    replays = METHODS[settings.method].pools_votes
    usual = tuple(kind for kind in get_args(FindingKind) if replays or kind != "replay")
    return usual if settings.findings is None else settings.findings


def plans_for(clusters: Sequence[Failures], settings: RepairSettings) -> list[Plan]:
    """Precedent comes first and weights last, since weights are fitted to all the rest."""
    large = [one for one in clusters if one.clips >= settings.cluster_size]
    retrieval = [one for one in large if one.component == RETRIEVAL]
    balance = [one for one in large if one.defect in ("misled", "overruled_a_source")]
    plans = [
        *[Plan("precedent", tuple(retrieval[:1]))] * bool(retrieval),
        *_rules(clusters, large, settings),
        *[Plan("weights", tuple(balance[:1]))] * bool(balance),
    ]
    return [plan for plan in plans if plan.kind in METHODS[settings.method].patches]


def _rules(
    clusters: Sequence[Failures], large: Sequence[Failures], settings: RepairSettings
) -> list[Plan]:
    """Every routing gets one rule for each large cluster, up to the budget."""
    chosen = [one for one in large if one.component in _PROMPTED]
    if settings.cluster_size == 1:  # without clustering, each rule answers a single failure
        chosen = [
            one.model_copy(update={"clips": 1, "examples": (example,)})
            for one in chosen
            for example in one.examples
        ]
    chosen = chosen[: settings.patches]
    everyone = [one for name in _PROMPTED for one in METHODS[settings.method].prompts_of(name)]
    if settings.routing == "global":
        pooled = tuple(one for one in clusters if one.component in _PROMPTED)
        return [Plan("rule", pooled, _with_targets(everyone, pooled, settings))] * len(chosen)
    others = everyone if settings.routing == "uniform" else []
    return [Plan("rule", (one,), _with_targets(others, [one], settings)) for one in chosen]


def _with_targets(
    prompts: Sequence[str], clusters: Sequence[Failures], settings: RepairSettings
) -> tuple[str, ...]:
    targets = [
        prompt
        for one in clusters
        for prompt in METHODS[settings.method].prompts_of(
            one.component, describing=kind_of(one.defect) != "replay"
        )
    ]
    return tuple(dict.fromkeys([*targets, *prompts]))

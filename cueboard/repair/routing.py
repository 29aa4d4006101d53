"""Which patches a round's clusters call for, and which prompts each rule goes to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cueboard.core.settings import Settings
from cueboard.repair.clusters import kind_of
from cueboard.repair.ledger import Failures

_PROMPTED = ("visual", "acoustic", "lexical", "integrator")


@dataclass(frozen=True)
class Plan:
    kind: Literal["rule", "precedent", "weights"]
    clusters: tuple[Failures, ...]
    prompts: tuple[str, ...] = ()


def plans_for(clusters: Sequence[Failures], settings: Settings) -> list[Plan]:
    """Precedent comes first and weights last, since weights are fitted to all the rest."""
    large = [one for one in clusters if one.clips >= settings.cluster_size]
    if settings.method == "paper":
        return _rules(clusters, large, settings)
    retrieval = [one for one in large if one.component == "retrieval"]
    balance = [one for one in large if one.defect in ("misled", "overruled_a_source")]
    return [
        *[Plan("precedent", tuple(retrieval[:1]))] * bool(retrieval),
        *(_rules(clusters, large, settings) if settings.method == "full" else ()),
        *[Plan("weights", tuple(balance[:1]))] * bool(balance),
    ]


def _rules(
    clusters: Sequence[Failures], large: Sequence[Failures], settings: Settings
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
    everyone = [f"{settings.method}/{component}" for component in _PROMPTED]
    if settings.routing == "global":
        pooled = tuple(one for one in clusters if one.component in _PROMPTED)
        return [Plan("rule", pooled, _with_targets(everyone, pooled, settings))] * len(chosen)
    others = everyone if settings.routing == "uniform" else []
    return [Plan("rule", (one,), _with_targets(others, [one], settings)) for one in chosen]


def _with_targets(
    prompts: Sequence[str], clusters: Sequence[Failures], settings: Settings
) -> tuple[str, ...]:
    targets = []
    for one in clusters:
        # Under `full` the integrator votes in one prompt, and describes in another.
        described = settings.method == "full" and kind_of(one.defect) != "replay"
        if described and one.component == "integrator":
            targets += ["full/description", "full/revision"]
        else:
            targets.append(f"{settings.method}/{one.component}")
    return tuple(dict.fromkeys([*targets, *prompts]))

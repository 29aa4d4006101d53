"""A round's findings, grouped by component and defect."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import get_args

from cueboard.core.settings import FindingKind
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.repair.ledger import Example, Failures
from cueboard.sources.board import claim_text
from cueboard.verify.findings import CHECK_DEFECTS, Audit, Cause, Finding

_EXAMPLES = 5
_MOST_CHARACTERS = 400


def kind_of(defect: str) -> FindingKind | None:
    if defect == "unsupported_claim":
        return "entailment"
    if defect in CHECK_DEFECTS:
        return "citations"
    return "replay" if defect in get_args(Cause) else None


def clusters_of(
    audited: Iterable[tuple[Prediction | Failure, Audit]], heeded: Collection[FindingKind]
) -> list[Failures]:
    """Largest first. A clip counts once in a cluster, however often it shows the defect."""
    groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for result, audit in audited:
        for finding in audit.findings:
            if kind_of(finding.defect) in heeded:
                own = groups[finding.component, finding.defect]
                own.setdefault(audit.name, _told(finding, result)[:_MOST_CHARACTERS])
    return [
        Failures(
            component=component,
            defect=defect,
            clips=len(own),
            examples=tuple(Example(name=n, detail=d) for n, d in list(own.items())[:_EXAMPLES]),
        )
        for (component, defect), own in sorted(groups.items(), key=lambda g: (-len(g[1]), g[0]))
    ]


def _told(finding: Finding, result: Prediction | Failure) -> str:
    """Replay says only that an agent misled, so what the agent claimed is added."""
    board = result.board if isinstance(result, Prediction) else ()
    claims = [claim for claim in board if claim.agent == finding.claim][:1]
    return " ".join([*(f"It claimed {claim_text(claim)}." for claim in claims), finding.detail])

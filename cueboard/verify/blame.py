"""A run's findings added up: by component and defect, and its errors by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import get_args

from cueboard.records import Record
from cueboard.verify.findings import Audit, Cause, Component, Defect, Verification

_EXAMPLES = 3


class Cluster(Record):
    component: Component
    defect: Defect
    clips: int
    findings: int
    examples: tuple[str, ...]


class ErrorClass(Record):
    errors: int
    also_by_checks: int
    """How many of them the paper's checks find a fault in."""


class Blame(Record):
    verification: Verification
    stale: bool
    """True if the run has other inputs or newer answers than were verified."""
    audited: int
    faulted: int
    """Audited clips in which the paper's checks find a fault."""
    lost: int
    """Audited clips whose recording has moved or changed."""
    claims: int
    clusters: tuple[Cluster, ...]
    errors: dict[Cause, ErrorClass]
    """The wrong answers, by what replay made of them. Empty without gold labels."""

    @property
    def wrong(self) -> int:
        return sum(one.errors for one in self.errors.values())

    @property
    def blamed_by_checks(self) -> int:
        return sum(one.also_by_checks for one in self.errors.values())

    @property
    def blamed_with_replay(self) -> int:
        misled = self.errors.get("misled", ErrorClass(errors=0, also_by_checks=0))
        return self.blamed_by_checks + misled.errors - misled.also_by_checks


def add_up(audits: Iterable[Audit], verification: Verification, *, stale: bool) -> Blame:
    totals: Counter[str] = Counter()
    clips: Counter[tuple[Component, Defect]] = Counter()
    findings: Counter[tuple[Component, Defect]] = Counter()
    examples: dict[tuple[Component, Defect], list[str]] = defaultdict(list)
    errors: Counter[tuple[Cause, bool]] = Counter()
    for audit in (one for one in audits if one.audited):
        own = Counter((finding.component, finding.defect) for finding in audit.findings)
        findings += own
        clips.update(own.keys())
        for kind in own:
            examples[kind] = [*examples[kind], audit.name][:_EXAMPLES]
        lost = any(component == "media" for component, _ in own)
        totals.update(
            audited=1, faulted=int(audit.faulted), lost=int(lost), claims=len(audit.claims)
        )
        if audit.cause and audit.correct is False:
            errors[audit.cause, audit.faulted] += 1
    return Blame(
        verification=verification,
        stale=stale,
        **{name: totals[name] for name in ("audited", "faulted", "lost", "claims")},
        clusters=tuple(
            Cluster(
                component=kind[0],
                defect=kind[1],
                clips=count,
                findings=findings[kind],
                examples=tuple(examples[kind]),
            )
            for kind, count in clips.most_common()
        ),
        errors={
            cause: ErrorClass(errors=count, also_by_checks=errors[cause, True])
            for cause in get_args(Cause)
            if (count := errors[cause, True] + errors[cause, False])
        },
    )

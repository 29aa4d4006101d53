"""A run's findings added up: by component and defect, and its errors by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import get_args

from cueboard.core.records import Record
from cueboard.verify.findings import Audit, Cause, Verification

_EXAMPLES = 3


class Cluster(Record):
    component: str
    defect: str
    clips: int
    findings: int
    examples: tuple[str, ...]


class ErrorClass(Record):
    errors: int
    by_checks: int
    """How many of them the paper's checks find a fault in."""
    by_replay: int
    """How many replay charges to a component."""
    by_either: int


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
    def total(self) -> ErrorClass:
        fields = ErrorClass.model_fields
        return ErrorClass(**{f: sum(getattr(n, f) for n in self.errors.values()) for f in fields})

    @property
    def wrong(self) -> int:
        return self.total.errors


def add_up(audits: Iterable[Audit], verification: Verification, *, stale: bool) -> Blame:
    totals: Counter[str] = Counter()
    clips: Counter[tuple[str, str]] = Counter()
    findings: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], list[str]] = defaultdict(list)
    errors: dict[Cause, Counter[str]] = defaultdict(Counter)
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
            charged = any(f.defect == audit.cause and f.component != "none" for f in audit.findings)
            errors[audit.cause].update(
                errors=1,
                by_checks=int(audit.faulted),
                by_replay=int(charged),
                by_either=int(audit.faulted or charged),
            )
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
        errors={cause: ErrorClass(**errors[cause]) for cause in get_args(Cause) if cause in errors},
    )

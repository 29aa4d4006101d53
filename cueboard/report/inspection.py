"""What `verify` and `inspect` print: a run's failures, and all that is known of one clip."""

from collections.abc import Iterable, Iterator, Sequence

from cueboard.backbone.entailment import THRESHOLD
from cueboard.core.messages import harmless
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.report.card import card, failure_lines, wrapped
from cueboard.report.overview import StatusCounts
from cueboard.report.scores import aligned
from cueboard.report.terms import PARTLY_FAILED, STALE, TIE, UNFINISHED, UNREAD, culprits, share
from cueboard.report.unread import as_shown, is_unread
from cueboard.scoring.probabilities import Probabilities
from cueboard.verify.blame import Blame
from cueboard.verify.findings import MEANINGS, Audit, Finding

_LABELS_SHOWN = 3
_NAME_CHARACTERS = 32


def blame_text(blame: Blame, width: int = 100) -> str:
    verification, scorer = blame.verification, harmless(blame.verification.scorer.name)
    blocks = [
        f"{blame.audited} of {verification.inputs} clips were audited, and {blame.faulted} have a "
        f"faulty citation or description.\nThe descriptions' {blame.claims} claims were tested by "
        f"{scorer}."
    ]
    if blame.clusters:
        rows = [["component", "defect", "clips", "findings", "such as"]]
        rows += [
            [one.component, one.defect, str(one.clips), str(one.findings), _names(one.examples)]
            for one in blame.clusters
        ]
        blocks.append(aligned(rows, left={0, 1, 4}))
    if wrong := blame.wrong:
        rows = [["cause", "errors", "share", "faulted", ""]]
        rows += [
            [name, str(n.errors), share(n.errors, wrong), str(n.by_checks), MEANINGS[name]]
            for name, n in blame.errors.items()
        ]
        blocks += [aligned(rows, left={0, 4}), wrapped(culprits(blame.total), width)]
    if blame.lost:
        blocks.append(
            f"{blame.lost} recordings have moved or changed, so their signals were not checked. "
            "`verify --moved-to DIR` looks for them there."
        )
    return "\n\n".join([*blocks, *[STALE] * blame.stale])


def outcome_lines(results: Iterable[Prediction | Failure], width: int) -> list[str]:
    """Their counts, and then what failed."""
    counts, failures = StatusCounts(), []
    for result in results:
        counts.add(result)
        if isinstance(result, Failure) and not is_unread(result):
            failures.append(card(result, width))
        elif lines := failure_lines(result, width):
            failures += [wrapped(f"{result.name} {PARTLY_FAILED}.", width), *lines]
    told = f"{counts.ok} ok" + f" ({counts.partly_failed} {PARTLY_FAILED})" * bool(
        counts.partly_failed
    )
    told += f", {counts.failed} failed"
    told += f", {counts.unread} {UNREAD}. {UNFINISHED}" if counts.unread else "."
    return [told, *failures]


def finding_lines(
    audits: Iterable[Audit], component: str | None, defect: str | None, width: int
) -> Iterator[str]:
    for audit in map(as_shown, audits):
        for finding in audit.findings:
            if component in (None, finding.component) and defect in (None, finding.defect):
                yield wrapped(f"{audit.name}: {_finding(finding)}", width, "", "    ")


def clip_text(result: Prediction | Failure, audit: Audit | None, width: int = 100) -> str:
    """A long recording gets its own card, and then one for each segment."""
    blocks = [card(result, width, evidence=not result.timeline)]
    if is_unread(result):
        return blocks[0]
    for answer in result.answers:
        if result.timeline:
            part = answer.model_copy(update={"name": f"{answer.start:.1f}-{answer.end:.1f} s"})
            blocks.append(card(part, width))
        blocks += [_votes(answer)] * bool(answer.votes)
    if audit and audit.gold:
        verdict = "right" if audit.correct else "wrong"
        blocks.append(wrapped(f"Gold: {', '.join(audit.gold)}. The answer is {verdict}.", width))
    if not (audit and audit.audited):
        how = "RUN --gold MANIFEST --all" if audit else "RUN"
        return "\n\n".join([*blocks, f"Not audited; `cueboard verify {how}` audits every clip."])
    claims = [
        wrapped(
            one.claim + ("" if one.start is None else f" ({one.start:.1f} s)"),
            width,
            f" {' !'[one.score < THRESHOLD]}{one.score:.2f}  ",
        )
        for one in audit.claims
    ]
    replays = [["Without", "answer", ""]]
    replays += [
        [f"  {one.without}", one.label or TIE, "right" * one.right] for one in audit.replays
    ]
    findings = [wrapped(_finding(one), width, "  ", "      ") for one in audit.findings]
    blocks += ["\n".join(["Claims (! not supported by what is cited)", *claims])] * bool(claims)
    blocks += [aligned(replays, left={0, 1, 2})] * bool(audit.replays)
    return "\n\n".join(
        [*blocks, "\n".join(["Findings", *findings]) if findings else "No findings."]
    )


def likeliest_few(probabilities: Probabilities) -> Sequence[tuple[str, float]]:
    return sorted(probabilities.items(), key=lambda item: -item[1])[:_LABELS_SHOWN]


def _votes(answer: Prediction) -> str:
    def told(probabilities: Probabilities) -> str:
        return ", ".join(f"{label} {chance:.2f}" for label, chance in likeliest_few(probabilities))

    rows = [["Votes", "weight", "likeliest"], ["  prior", "", told(answer.prior)]]
    rows += [[f"  {one.source}", f"{one.weight:.2f}", told(one.odds)] for one in answer.votes]
    return aligned(rows, left={0, 2})


def _finding(finding: Finding) -> str:
    return f"{finding.component}, {finding.defect}: {finding.detail}"


def _names(names: Sequence[str]) -> str:
    """As many as fit a narrow column, and always one."""
    fitting = [", ".join(names[:count]) for count in range(1, len(names) + 1)]
    return max((one for one in fitting if len(one) <= _NAME_CHARACTERS), key=len, default=names[0])

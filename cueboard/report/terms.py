"""What each defect and each class of error means, in the words that people are shown."""

from cueboard.verify.blame import ErrorClass

UNREAD = "not read yet"
UNFINISHED = "Repeat the `cueboard run` command to go on."
PARTLY_FAILED = "partly failed"
TIE = "a tie"
STALE = "The run has changed since it was verified; run `cueboard verify` again."
UNVERIFIED = (
    "This run has not been verified. `cueboard verify RUN` adds findings, "
    "and with `--gold MANIFEST` also scores and the causes of errors."
)


def culprits(total: ErrorClass) -> str:
    checks, replay, either = (
        f"{count} ({share(count, total.errors)})"
        for count in (total.by_checks, total.by_replay, total.by_either)
    )
    return (
        f"Of {total.errors} wrong answers, the checks find a culprit in {checks}, replay in "
        f"{replay}, and one or the other in {either}. Where votes decide, a fault in the "
        "description is not why the label is wrong; only replay tells that."
    )


def share(part: float, whole: int) -> str:
    return f"{100 * part / max(whole, 1):.0f}%"

"""What each defect and each class of error means, in the words that people are shown."""

from cueboard.verify.blame import ErrorClass

UNREAD = "not read yet"
UNFINISHED = "Repeat the `cueboard run` command to go on."
PARTLY_FAILED = "partly failed"
TIE = "a tie"
AGREEMENT = {True: "agrees", False: "disagrees", None: ""}
UNSURE_WORDS = "The words were not made out, and do not count. The transcriber's guess:"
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
        f"Of {total.errors} wrong answers, {checks} have a faulty citation or description. "
        f"Deciding again without each source (replay) finds the component at fault in {replay}, "
        f"and {either} have one or the other. Where votes decide, the description is written "
        "afterwards, so only replay explains a wrong label."
    )


def share(part: float, whole: int) -> str:
    return f"{100 * part / max(whole, 1):.0f}%"

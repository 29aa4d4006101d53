"""What each defect and each class of error means, in the words that people are shown."""

from cueboard.verify.blame import ErrorClass
from cueboard.verify.findings import Defect

MEANINGS: dict[Defect, str] = {
    "no_such_frame": "the cited frame does not exist",
    "no_face": "no face is where it is cited",
    "span_outside": "the cited span is outside the sound",
    "wrong_pitch": "the reported pitch is over 15% off",
    "wrong_energy": "the reported energy is over 15% off",
    "wrong_rate": "the reported rate is over 15% off",
    "not_verbatim": "the quotation was not said",
    "hash_mismatch": "the hash is not that of what is cited",
    "invalid_reference": "a malformed claim, or a precedent not in the index",
    "unresolved_citation": "the description cites an unknown id, or none",
    "opposite_precedents": "every precedent opposes the board's valence",
    "unsupported_claim": "the claim does not follow from what is cited",
    "not_from_votes": "the label is not what the stored votes give",
    "other_transcript": "the quotation is not heard a second time",
    "moved": "the recording is not where it was",
    "changed": "the recording has changed since the run",
    "misled": "right without one source",
    "overruled_a_source": "a source had the answer, and was overruled",
    "no_source_had_it": "no source had the answer",
    "not_in_index": "no source had it, and the index lacks the label",
    "not_offered": "the run's --labels lack the gold label",
    "no_votes": "a single call, with no sources to replay",
    "failed": "the clip has no answer",
    "not_read": "the clip was not read yet",
}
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

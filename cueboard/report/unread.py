"""Clips that an unfinished run has not reached. The store gives them as failures, which they are
not."""

from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.runs.store import UNREAD, RunStore
from cueboard.verify.blame import Blame, add_up
from cueboard.verify.findings import Audit


def is_unread(result: Prediction | Failure) -> bool:
    return isinstance(result, Failure) and result.retry and result.error.endswith(UNREAD)


def as_shown(audit: Audit) -> Audit:
    """With `not_read` for `failed`, if the clip had not been read when it was verified."""
    if not (audit.cause == "failed" and audit.findings[-1].found.endswith(UNREAD)):
        return audit
    finding = audit.findings[-1].model_copy(update={"defect": "not_read"})
    return audit.model_copy(update={"cause": "not_read", "findings": (finding,)})


def blame_as_shown(store: RunStore) -> Blame | None:
    blame = store.audits.blame()
    if blame is None or not any(cluster.defect == "failed" for cluster in blame.clusters):
        return blame
    return add_up(map(as_shown, store.audits), blame.verification, stale=blame.stale)

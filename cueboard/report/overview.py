"""What the overview page adds up while the clips go by."""

from collections import Counter
from dataclasses import dataclass

from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.report.card import failed_segments
from cueboard.report.unread import is_unread
from cueboard.runs.export import Tally
from cueboard.scoring.metrics import BINS
from cueboard.verify.findings import Audit

_MOST_LABELS = 12


@dataclass
class Bin:
    clips: int = 0
    confidence: float = 0.0
    right: int = 0
    """Like `confidence`, a sum over its clips."""


@dataclass
class StatusCounts:
    ok: int = 0
    partly_failed: int = 0
    """Those among the `ok` that have a failed segment."""
    failed: int = 0
    unread: int = 0

    def add(self, result: Prediction | Failure) -> None:
        if is_unread(result):
            self.unread += 1
        elif isinstance(result, Failure):
            self.failed += 1
        else:
            self.ok += 1
            self.partly_failed += bool(failed_segments(result))


class Overview:
    def __init__(self) -> None:
        self.tally, self.outcomes = Tally(), StatusCounts()
        self.bins = [Bin() for _ in range(BINS)]
        self._firsts: Counter[str] = Counter()

    def add(self, result: Prediction | Failure, audit: Audit | None) -> None:
        self.tally.add(result)
        self.outcomes.add(result)
        if isinstance(result, Failure):
            return
        self._firsts[result.labels[0]] += 1
        if audit and audit.correct is not None:
            own = self.bins[min(int(result.confidence * BINS), BINS - 1)]
            own.clips += 1
            own.confidence += result.confidence
            own.right += audit.correct

    @property
    def commonest(self) -> list[tuple[str, int]]:
        return self._firsts.most_common(_MOST_LABELS)

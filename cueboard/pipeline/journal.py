"""Where a long recording's work is kept as it goes, so that it can resume from the middle."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from cueboard.media.segments import Segment
from cueboard.pipeline.prediction import Failure, Prediction


class Journal(Protocol):
    def planned(self) -> Sequence[Segment]:
        """Empty unless an earlier start got as far as `begin`."""

    def finished(self) -> Mapping[int, Prediction | None]:
        """The segments already read, by number; None where there was nothing to read."""

    def begin(self, segments: Sequence[Segment]) -> None: ...

    def keep(self, number: int, result: Prediction | Failure | None) -> None: ...

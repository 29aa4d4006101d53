"""Where a long recording's work is kept as it goes, so that it can resume from the middle."""

from collections.abc import Mapping, Sequence

from cueboard.media.segments import Segment
from cueboard.pipeline.prediction import Failure, Prediction


class Journal:
    """This one keeps nothing. A run has its own kind."""

    def planned(self) -> Sequence[Segment]:
        """Empty unless an earlier start got as far as `begin`."""
        return ()

    def finished(self) -> Mapping[int, Prediction | None]:
        """The segments already read, by number; None where there was nothing to read."""
        return {}

    def begin(self, segments: Sequence[Segment]) -> None:
        pass

    def keep(self, number: int, result: Prediction | Failure | None) -> None:
        pass

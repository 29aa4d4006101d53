"""What a system answered for a stretch of a recording, however it had cut that recording."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cueboard.core.labels import parse_labels
from cueboard.formats.manifest import Row
from cueboard.media.segments import LONGEST_SEGMENT
from cueboard.scoring.evaluation import Labelled
from cueboard.scoring.prevailing import TimedLabel, prevailing

_SAME_SEGMENT, _SAME_RECORDING = 0.8, 0.98  # intersection over union
_MOSTLY = 0.5
_ENDLESS = 1e9


@dataclass(frozen=True)
class Timed:
    """The answer for an input, or for one segment of its timeline."""

    name: str
    """The input's."""
    recording: str
    path: Path | None
    start: float
    end: float | None
    """None where a whole file failed, so that its length is not known."""
    answer: Labelled
    segment: int | None = None

    @property
    def finish(self) -> float:
        return _ENDLESS if self.end is None else self.end

    @property
    def is_brief(self) -> bool:
        return round(self.finish - self.start, 3) <= LONGEST_SEGMENT


class TimedAnswers:
    def __init__(self, answers: Iterable[Timed], gold: Iterable[Row]) -> None:
        self.inputs: set[str] = set()
        self._brief: dict[object, list[Timed]] = defaultdict(list)
        self._long: dict[object, list[Timed]] = defaultdict(list)
        self._files: dict[object, set[object]] = defaultdict(set)
        for one in sorted(answers, key=lambda one: one.start):
            self.inputs.add(one.name)
            for key in _keys(one.recording, one.path):
                (self._brief if one.is_brief else self._long)[key].append(one)
                self._files[key].add(one.path)
        gold_files = defaultdict(set)
        for row in gold:
            for key in _keys(row.recording or row.clip.name, path := row.clip.whereabouts()):
                gold_files[key].add(path)
        for key, paths in gold_files.items():
            if len(paths - {None}) > 1:  # a name that two of its files share tells neither
                self._files.pop(key, None)

    def over(self, row: Row) -> list[Timed]:
        """The one answer for that very stretch, or else those that share most of their time with
        it. What was said of a whole long recording is no answer for a part of it."""
        clip = row.clip
        keys = _keys(row.recording or clip.name, clip.whereabouts())
        key = next((one for one in keys if len(self._files.get(one, ())) == 1), None)
        brief, long = self._brief.get(key, []), self._long.get(key, [])
        start, end = clip.start or 0.0, _ENDLESS if clip.end is None else clip.end
        first, last = (
            bisect(brief, time, key=lambda one: one.start)
            for time in (start - LONGEST_SEGMENT, end)
        )
        near = [one for one in (*brief[first:last], *long) if shared_seconds(one, row) > 0]
        if not near:
            return []
        end = max(one.finish for one in near) if clip.end is None else end

        def likeness(one: Timed) -> float:
            return shared_seconds(one, row) / (max(one.finish, end) - min(one.start, start))

        best = max(near, key=lambda one: (likeness(one), one.name == clip.name))
        if likeness(best) >= (_SAME_SEGMENT if best.is_brief else _SAME_RECORDING):
            return [best]
        parts = [one for one in brief[first:last] if shared_seconds(one, row) > 0]
        mostly = [
            one
            for one in parts
            if shared_seconds(one, row) >= _MOSTLY * min(one.finish - one.start, end - start)
        ]
        failed = [one for one in near if not one.answer.cell and one.segment is None]
        return mostly or sorted(parts, key=lambda one: shared_seconds(one, row))[-1:] or failed[:1]


def shared_seconds(one: Timed, row: Row) -> float:
    end = one.finish if row.clip.end is None else min(one.finish, row.clip.end)
    return end - max(one.start, row.clip.start or 0.0)


def as_one(parts: Sequence[Timed], row: Row, kind: Callable[[str], str]) -> Labelled:
    """Several segments answer for the row's stretch as they do for a long recording."""
    read = [one for one in parts if parse_labels(one.answer.cell)]
    if len(parts) == 1 or not read:
        return parts[0].answer
    readings = [
        TimedLabel(parse_labels(answer.cell)[0], answer.confidence or 0.0, shared_seconds(one, row))
        for one in read
        for answer in [one.answer]
    ]
    whole = prevailing(readings, kind)
    stated = all(one.answer.confidence is not None for one in read)
    in_index = any(one.answer.in_index for one in read)
    return Labelled(list(whole.labels), None, whole.confidence if stated else None, in_index)


def _keys(recording: str, path: Path | None) -> list[object]:
    """By which to know a recording, the surest first. Files may have moved since the run."""
    if path is None:
        return [recording, ("stem", recording)]
    return [(path, recording), path, recording, ("stem", path.stem)]

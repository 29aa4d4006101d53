"""Scoring one system's answers against gold labels, and comparing it with another's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import Field

from cueboard.core.labels import Cell, parse_labels
from cueboard.core.records import Record
from cueboard.scoring import metrics
from cueboard.scoring.bootstrap import Resampling, interval
from cueboard.scoring.correct import Judge, Matching
from cueboard.scoring.wheels import LEVELS, official_labels


@dataclass(frozen=True)
class Labelled:
    """A clip's gold labels, or a system's answer, which is blank if the clip failed."""

    cell: Cell
    speaker: str | None = None
    confidence: float | None = None
    in_index: bool = False


class WheelScore(Record):
    p: float
    r: float
    f: float


class Constant(Record):
    labels: tuple[str, ...]
    score: float


class Difference(Record):
    other: float
    difference: float
    """This system's score less the other's."""
    interval: tuple[float, float]


class Evaluation(Record):
    n: int
    accuracy: float
    weighted_f1: float
    unweighted_recall: float
    ece: float | None = None
    mean_confidence: float | None = None
    wheel: dict[str, WheelScore] | None = Field(None, exclude_if=lambda scores: scores is None)
    matching: Matching
    intervals: dict[str, tuple[float, float]]
    speakers: int
    """How many speakers the intervals resample; 0 where they resample clips."""
    constant: dict[str, Constant]
    against: dict[str, Difference] | None = Field(None, exclude_if=lambda scores: scores is None)
    confusion: dict[str, dict[str, int]]
    missing: tuple[str, ...]
    failed: tuple[str, ...]
    unknown: tuple[str, ...]
    """Names that have an answer and are not in the gold manifest."""
    unlabelled: tuple[str, ...]
    in_index: tuple[str, ...]

    def score(self, name: str) -> float:
        """By its key in `intervals`, such as `accuracy` or `level1_f`."""
        level, _, part = name.partition("_")
        holder = (self.wheel[level], part) if self.wheel and level in LEVELS else (self, name)
        return float(getattr(*holder))


def evaluate(
    answers: Mapping[str, Labelled],
    gold: Mapping[str, Labelled],
    judge: Judge,
    against: Mapping[str, Labelled] | None = None,
) -> Evaluation:
    labels = {name: parse_labels(one.cell) for name, one in gold.items()}
    names = sorted(name for name in gold if labels[name])
    truth = [labels[name] for name in names]
    wheel_truth = [official_labels(gold[name].cell) for name in names]
    resampling = Resampling([gold[name].speaker for name in names])

    def scored(
        system: Mapping[str, Labelled],
    ) -> tuple[metrics.Outcomes, dict[str, metrics.Numbers]]:
        given = [system.get(name, Labelled("")) for name in names]
        outcomes = metrics.Outcomes.judged(truth, [_first(one) for one in given], judge)
        scorers = [metrics.class_scorer(outcomes)]
        if any(one.confidence is not None for one in given):
            scorers.append(metrics.calibration_scorer(outcomes.right, _confidences(given)))
        if judge.wheels:
            said = [official_labels(one.cell) for one in given]
            scorers.append(metrics.wheel_scorer(wheel_truth, said, judge.wheels))
        return outcomes, resampling.scores(scorers)

    outcomes, scores = scored(answers)
    values = {name: float(draws[0]) for name, draws in scores.items()}
    constants, wheel = metrics.best_constants(truth, judge), None
    if judge.wheels:
        constants |= metrics.best_constant_sets(wheel_truth, judge.wheels)
        wheel = {
            level: WheelScore(**{part: values.pop(f"{level}_{part}") for part in "prf"})
            for level in LEVELS
        }
    answered = [name for name in names if name in answers]
    return Evaluation(
        n=len(names),
        wheel=wheel,
        matching=judge.matching,
        intervals={name: interval(draws) for name, draws in scores.items()},
        speakers=resampling.speakers,
        constant={
            name: Constant(labels=tuple(answer), score=score)
            for name, (answer, score) in constants.items()
        },
        against=None if against is None else _differences(scores, scored(against)[1]),
        confusion=outcomes.confusion(),
        missing=tuple(name for name in names if name not in answers),
        failed=tuple(name for name in answered if not _first(answers[name])),
        unknown=tuple(name for name in answers if name not in gold),
        unlabelled=tuple(name for name in gold if not labels[name]),
        in_index=tuple(name for name in answered if answers[name].in_index),
        **values,
    )


def _first(answer: Labelled) -> str | None:
    return next(iter(parse_labels(answer.cell)), None)


def _confidences(answers: Sequence[Labelled]) -> list[float | None]:
    return [answer.confidence for answer in answers]


def _differences(
    scores: Mapping[str, metrics.Numbers], others: Mapping[str, metrics.Numbers]
) -> dict[str, Difference]:
    return {
        name: Difference(
            other=others[name][0],
            difference=draws[0] - others[name][0],
            interval=interval(draws - others[name]),
        )
        for name, draws in scores.items()
        if name in others
    }

"""Why an answer is wrong: its stored decision, made again without each source in turn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from cueboard.pipeline.prediction import Prediction
from cueboard.scoring.correct import Judge
from cueboard.scoring.prevailing import TimedLabel, prevailing
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.integrator import INTEGRATOR
from cueboard.sources.precedent import RETRIEVAL
from cueboard.sources.registry import PRIOR, source_named
from cueboard.verify.decisions import CountedDecision, PooledDecision, StoredDecision
from cueboard.verify.findings import Cause, Finding, Replayed

_TRACE = 1e-9
_UNDECIDED = ""


@dataclass(frozen=True)
class Explanation:
    cause: Cause
    finding: Finding
    replays: tuple[Replayed, ...] = ()


@dataclass(frozen=True)
class Replay:
    vocabulary: Vocabulary
    judge: Judge
    index_labels: Sequence[str] | None
    _indexed: dict[tuple[str, ...], bool] = field(default_factory=dict)

    def check_decision(self, answer: Prediction) -> Iterator[Finding]:
        if not answer.prior:
            return
        label = PooledDecision(answer, self.vocabulary).decided()
        if label != answer.labels[0]:
            yield Finding(
                component="decision",
                defect="not_from_votes",
                expected=f"{label}, which the stored votes give",
                found=answer.labels[0],
            )

    def explain(self, answer: Prediction, gold: tuple[str, ...]) -> Explanation:
        wrong, replays = answer.labels[0], list[Replayed]()

        def because(cause: Cause, why: str, source: str | None, otherwise: str) -> Explanation:
            finding = Finding(
                component=_component(source) if source else otherwise,
                defect=cause,
                claim=source,
                expected=" or ".join(gold),
                found=f"{wrong}. {why}",
            )
            return Explanation(cause, finding, tuple(replays))

        closed = self.vocabulary.closed
        if closed and not any(self.judge.matched(label, gold) for label in closed):
            return because("not_offered", "The run's --labels lack the gold label.", None, "none")
        if not (answer.board or answer.prior):
            return because("no_votes", "A single call has no sources to replay.", None, "none")

        kind = PooledDecision if answer.prior else CountedDecision
        decisions: list[StoredDecision] = [kind(part, self.vocabulary) for part in answer.answers]
        replays += self._replays(answer, decisions, gold)
        if fixers := [one for one in replays if one.right]:
            # The prior only tips a balance, so it is blamed only where no voter can be.
            culprit = min(fixers, key=lambda one: one.without == PRIOR)
            others = ", ".join(one.without for one in fixers if one is not culprit)
            why = f"Without this source the answer is {culprit.label}"
            why += f", as it is without any one of: {others}." if others else "."
            return because("misled", why, culprit.without, "none")

        decisive, blame = None, f" It was a tie, which fell on {wrong}."
        if self._over_time(answer, [decision.outcome(None)[0] for decision in decisions]):
            decisive, blame = self._behind(wrong, replays, decisions)
        choices = [choice for decision in decisions for choice in decision.choices.items()]
        if knew := dict.fromkeys(who for who, label in choices if self.judge.matched(label, gold)):
            why = f"The right answer was overruled; it came from {', '.join(knew)}.{blame}"
            return because(
                "overruled_a_source", why, decisive, "decision" if answer.prior else INTEGRATOR.name
            )
        if self.index_labels is not None and not self._index_has(gold):
            why = "No source had the right answer, and the index has no such label."
            return because("not_in_index", why, None, RETRIEVAL)
        index = "the run had no index" if self.index_labels is None else "the index has that label"
        why = f"No source had the right answer; {index}.{blame}"
        return because("no_source_had_it", why, decisive, "none")

    def _behind(
        self, wrong: str, replays: Sequence[Replayed], decisions: Sequence[StoredDecision]
    ) -> tuple[str | None, str]:
        """No absence makes it right, but the wrong label may still be one source's doing."""
        voters = [one for one in replays if one.without != PRIOR]
        if voters and (voters[0].tie or not self._same(voters[0].label, wrong)):
            return voters[0].without, f" Without this source it would not be {wrong}."
        if len(voters) == 1:
            choices = (decision.choices.get(voters[0].without, "") for decision in decisions)
            if any(self._same(choice, wrong) for choice in choices):
                return voters[0].without, f" This source alone had weight, and chose {wrong}."
        return None, ""

    def _replays(
        self, answer: Prediction, decisions: Sequence[StoredDecision], gold: tuple[str, ...]
    ) -> list[Replayed]:
        """First comes the source whose absence does most for the gold label over the wrong one."""
        sides = [
            {one for label in labels for one in self.vocabulary.candidates_for(label)}
            for labels in (gold, answer.labels[:1])
        ]
        replays, margins = [], {}
        for source in dict.fromkeys(one for decision in decisions for one in decision.heeded):
            outcomes = [decision.outcome(source) for decision in decisions]
            label = self._over_time(answer, [first for first, _ in outcomes])
            right = label is not None and self.judge.matched(label, gold) is not None
            replays.append(Replayed(without=source, label=label or "", right=right, tie=not label))
            true, false = (
                sum(shares.get(one, 0.0) for _, shares in outcomes for one in side)
                for side in sides
            )
            margins[source] = round(math.log((true + _TRACE) / (false + _TRACE)), 9)
        return sorted(replays, key=lambda one: -margins[one.without])

    def _over_time(self, answer: Prediction, firsts: Sequence[str | None]) -> str | None:
        """The label that is first for the longest time, however its segments' ties might fall."""
        if not answer.timeline:
            return firsts[0]
        readings = [
            TimedLabel(
                first or _UNDECIDED, part.confidence, (part.end or 0.0) - (part.start or 0.0)
            )
            for part, first in zip(answer.answers, firsts, strict=True)
        ]
        kind = self.vocabulary.judge.class_of
        seconds = prevailing(readings, lambda label: label and kind(label)).seconds
        undecided = seconds.pop(_UNDECIDED, 0.0)
        longest, second, *_ = *seconds.values(), 0.0, 0.0
        return next(iter(seconds)) if longest > second + undecided + _TRACE else None

    def _same(self, one: str, other: str) -> bool:
        return self.judge.class_of(one) == self.judge.class_of(other)

    def _index_has(self, gold: tuple[str, ...]) -> bool:
        if gold not in self._indexed:
            known = self.index_labels or ()
            if self.vocabulary.closed:
                known = [one for label in known for one in self.vocabulary.candidates_for(label)]
            self._indexed[gold] = any(self.judge.matched(label, gold) for label in known)
        return self._indexed[gold]


def _component(source: str) -> str:
    return "decision" if source == PRIOR else source_named(source).component

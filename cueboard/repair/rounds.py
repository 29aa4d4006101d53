"""The repair loop. Every step is stored, so running it again retraces it and then goes on."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

from cueboard.core.hardware import compute
from cueboard.formats.manifest import Row
from cueboard.pipeline.methods import METHODS
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.repair.bench import DevBench
from cueboard.repair.clusters import clusters_of
from cueboard.repair.gate import Gate, smallest_gain
from cueboard.repair.ledger import Candidate, Ledger, Round, Tested, candidate_line, write_ledger
from cueboard.repair.proposer import PatchProposer, suits
from cueboard.repair.routing import heeded_findings, plans_for
from cueboard.repair.splits import Splits
from cueboard.repair.state import State
from cueboard.repair.trials import TrialRunner, gold_of
from cueboard.runs.answers import run_answers
from cueboard.scoring.correct import Judge
from cueboard.scoring.evaluation import evaluate

log = logging.getLogger(__name__)

_WARM_UP, _TIMED = 2, 16
_SECONDS_A_PATCH = 20  # to write a rule or fit an index, on a CPU
_PLAIN_INDEX = "all-training-clips"


@dataclass
class Rounds:
    trials: TrialRunner
    splits: Splits
    judge: Judge
    ledger: Ledger

    def __post_init__(self) -> None:
        self._start, self._proposer = self.trials.store.start(), PatchProposer(self.trials)
        self._bench = DevBench(self.trials, self._start, self.splits["dev"], self.judge)
        self._gate = Gate[Candidate](self.ledger.gate, self._bench)
        for row in self.splits["train"]:
            self._proposer.known.add(row.clip.name, [row.clip.text or ""])

    async def run(self) -> Ledger:
        await self._announce()
        self._note(rounds=(), candidates=(), dev_start=await self._dev_score())
        tested = await self._test(self._start)
        failed = (await self._bench.scores((), self._bench.size)).failed
        self._note(test_start=tested, failed=failed + (len(tested.scores.failed) if tested else 0))
        train = self.splits["train"]
        count = min(self.trials.settings.rounds, len(train))
        cuts = [len(train) * part // count for part in range(count + 1)]
        for number, (first, last) in enumerate(pairwise(cuts), 1):
            await self._round(number, train[first:last], train[:last])
        self._note(
            test_end=await self._test(self._state), test_plain_index=await self._plain_index()
        )
        self.trials.store.leave(self._state)
        self._note(finished=True)
        return self.ledger

    async def _round(self, number: int, rows: Sequence[Row], seen: Sequence[Row]) -> None:
        settings, part = self.trials.settings, f"train-{number}"
        folder = self.trials.folder(part, self._state)
        audited = await self.trials.audit(part, rows, self._state, everything=False)
        for result, _ in audited:
            if isinstance(result, Prediction):
                self._proposer.known.add(result.name, [result.transcript])
        clusters = clusters_of(audited, heeded_findings(settings))
        plans = plans_for(clusters, settings)
        self._gate.candidates += len(plans)
        for plan in plans:
            # A rule is written beside the small ones that may yet be kept, and counts with them.
            state = self._state.patched(self._gate.small if plan.kind == "rule" else ())
            made = await self._proposer.make(plan, number, seen, state, self.ledger.candidates)
            ruling = await self._gate.judge(made) if made.diff else None
            self._record(made.model_copy(update={"ruling": ruling}))
        if judged := await self._gate.judge_small_together():
            for small in judged[0]:
                own = self.ledger.candidates[small.id - 1]
                self._record(own.model_copy(update={"together": judged[1]}))
        done = Round(
            number=number,
            run=folder.name,
            clips=len(rows),
            wrong=sum(audit.correct is False for _, audit in audited),
            largest_cluster=max((cluster.clips for cluster in clusters), default=0),
            dev=await self._dev_score(),
        )
        failed = sum(isinstance(result, Failure) for result, _ in audited)
        self._note(rounds=(*self.ledger.rounds, done), failed=self.ledger.failed + failed)

    @property
    def _state(self) -> State:
        return self._start.patched(self._gate.kept)

    async def _dev_score(self) -> float:
        scores = await self._bench.scores(self._gate.kept, self._bench.size)
        return float(scores.hits.mean()) if self.ledger.gate == "paired" else scores.f

    async def _test(self, state: State) -> Tested | None:
        if not (rows := self.splits.get("test")):
            return None
        await self.trials.read("test", rows, state)
        folder, first = (self.trials.folder("test", one) for one in (state, self._start))
        own = run_answers(folder).by_name
        start = own if folder == first else run_answers(first).by_name
        return Tested(run=folder.name, scores=evaluate(own, gold_of(rows), self.judge, start))

    async def _plain_index(self) -> Tested | None:
        tried = any(one.kind == "precedent" for one in self.ledger.candidates)
        if not (tried and "test" in self.splits):
            return None
        trials, rows = self.trials, self.splits["train"]
        index = await compute(
            trials.store.fit_index,
            _PLAIN_INDEX,
            rows,
            trials.settings,
            alone=True,
            show=trials.show_progress,
        )
        plain = State(self._start.texts, _PLAIN_INDEX)
        return await self._test(plain) if suits(index, trials.settings) else None

    async def _announce(self) -> None:
        settings, size = self.trials.settings, self._bench.size
        if self.ledger.seconds_a_clip is None:
            await self._bench.scores((), _WARM_UP)
            began, timed = time.perf_counter(), min(_TIMED, size - _WARM_UP)
            await self._bench.scores((), _WARM_UP + timed)
            self._note(seconds_a_clip=round((time.perf_counter() - began) / timed, 3))
        assert self.ledger.seconds_a_clip is not None
        each = (
            settings.patches if kind == "rule" else 1 for kind in METHODS[settings.method].patches
        )
        most = settings.rounds * sum(each)
        fixed = size + len(self.splits["train"]) + len(self.splits.get("test", ()))
        least, longest = (
            timedelta(seconds=round(clips * self.ledger.seconds_a_clip + more))
            for clips, more in ((fixed, 0), (2 * fixed + most * size, most * _SECONDS_A_PATCH))
        )
        log.warning(  # so that it is also seen from Python
            "With %d dev clips, the smallest gain that can be shown is about %.0f points, "
            "or %.0f once %d patches have been tried. Expect %s to %s, by how many are tried.",
            size,
            100 * smallest_gain(size, 1),
            100 * smallest_gain(size, most),
            most,
            least,
            longest,
        )

    def _record(self, candidate: Candidate) -> None:
        others = [one for one in self.ledger.candidates if one.id != candidate.id]
        self._note(candidates=tuple(sorted([*others, candidate], key=lambda one: one.id)))
        log.info("%s", candidate_line(candidate))

    def _note(self, **changes: object) -> None:
        self.ledger = self.ledger.model_copy(update={**changes, "models": self.trials.used})
        write_ledger(self.trials.store.folder, self.ledger)

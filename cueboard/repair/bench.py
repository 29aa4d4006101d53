"""The development clips, on which the gate tries patches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cueboard.core.errors import OutageError, SetupError
from cueboard.formats.manifest import Row
from cueboard.pipeline.prediction import Failure
from cueboard.repair.clip_scores import scores_of
from cueboard.repair.clusters import kind_of
from cueboard.repair.gate import Scores
from cueboard.repair.ledger import Candidate
from cueboard.repair.splits import FEWEST_DEV_CLIPS
from cueboard.repair.state import State
from cueboard.repair.trials import TrialRunner
from cueboard.scoring.correct import Judge


@dataclass
class DevBench:
    trials: TrialRunner
    start: State
    rows: Sequence[Row]
    judge: Judge

    def __post_init__(self) -> None:
        self.size = len(self.rows)

    async def scores(self, patches: Sequence[Candidate], clips: int) -> Scores:
        results = await self.trials.read("dev", self.rows, self.start.patched(patches), clips)
        failures = [one for one in results if isinstance(one, Failure)]
        if patches and len(failures) == clips and not any(one.malformed for one in failures):
            raise OutageError(f"every clip failed under a patch ({failures[0].error})")
        if not patches and clips == self.size and clips - len(failures) < FEWEST_DEV_CLIPS:
            raise SetupError(
                f"only {clips - len(failures)} dev clips have an answer, and the gate needs "
                f"{FEWEST_DEV_CLIPS} ({failures[0].error})"
            )
        return scores_of(results, [row.labels for row in self.rows[:clips]], self.judge)

    async def defects(
        self, patches: Sequence[Candidate], of: Candidate
    ) -> NDArray[np.bool_] | None:
        aims = {(c.component, c.defect) for c in of.clusters if kind_of(c.defect) != "replay"}
        if not aims:
            return None
        state = self.start.patched(patches)
        audited = await self.trials.audit("dev", self.rows, state, everything=True)
        # A clip that now fails shows no defect, but that is no cure.
        return np.array(
            [
                any((f.component, f.defect) in aims or f.defect == "failed" for f in audit.findings)
                for _, audit in audited
            ]
        )

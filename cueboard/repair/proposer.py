"""Making the candidate that a plan calls for."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cueboard.backbone.prompt_set import WEIGHTS, PromptSet
from cueboard.core.errors import SetupError
from cueboard.core.hardware import compute
from cueboard.core.settings import RepairSettings
from cueboard.formats.manifest import Row
from cueboard.index.contents import Contents
from cueboard.index.store import read_index_if_any
from cueboard.index.summary import index_change
from cueboard.repair.ledger import Candidate
from cueboard.repair.routing import Plan
from cueboard.repair.rules import TrainingText, write_rule
from cueboard.repair.state import State
from cueboard.repair.trials import TrialRunner, gold_of
from cueboard.runs.calibration import calibrate_run
from cueboard.sources.voice_precedent import SPEAKER_VOICE


def suits(index: Contents | None, settings: RepairSettings) -> bool:
    return index is not None and (
        not settings.speaker_baseline or SPEAKER_VOICE.space in index.spaces
    )


@dataclass
class PatchProposer:
    trials: TrialRunner
    known: TrainingText = field(default_factory=TrainingText)

    async def make(
        self,
        plan: Plan,
        number: int,
        seen: Sequence[Row],
        state: State,
        earlier: Sequence[Candidate],
    ) -> Candidate:
        """`seen` are the training clips up to this round. With no diff, there is nothing to try."""
        blank = Candidate(id=len(earlier) + 1, round=number, kind=plan.kind, clusters=plan.clusters)
        if plan.kind == "precedent":
            return await self._precedent(blank, seen, state)
        if plan.kind == "weights":
            made = await self._weights(blank, seen, state)
        else:
            writer = await self.trials.writer()
            rule, refused = await write_rule(writer, plan, state, earlier, self.known)
            prompts = plan.prompts if rule else ()
            made = blank.model_copy(
                update={"rule": rule, "prompts": prompts, "refused": tuple(refused)}
            )
        return made.model_copy(update={"diff": state.diff(made)})

    async def _precedent(self, blank: Candidate, seen: Sequence[Row], state: State) -> Candidate:
        store, name = self.trials.store, f"round-{blank.round}"
        settings, show = self.trials.settings, self.trials.show_progress
        if not (
            new := await compute(store.fit_index, name, seen, settings, alone=False, show=show)
        ):
            return blank.model_copy(update={"refused": (("", "no training clip can be indexed"),)})
        if not suits(new, settings):
            return blank.model_copy(
                update={"refused": (("", "too few clips for --speaker-baseline"),)}
            )
        old = read_index_if_any(store.index(state.index))
        diff = index_change(old.summary if old else None, new.summary)
        return blank.model_copy(update={"index": name, "diff": diff})

    async def _weights(self, blank: Candidate, seen: Sequence[Row], state: State) -> Candidate:
        """A clip that is in the index is read by a map that never saw it, so its votes are fair."""
        part = f"train-to-{blank.round}"
        await self.trials.read(part, seen, state)
        with tempfile.TemporaryDirectory(dir=self.trials.store.work) as out:
            try:
                calibrate_run(self.trials.folder(part, state), gold_of(seen), Path(out), None)
            except SetupError as error:
                return blank.model_copy(update={"refused": (("", str(error).partition(": ")[2]),)})
            return blank.model_copy(update={"weights": PromptSet(Path(out)).texts[WEIGHTS]})

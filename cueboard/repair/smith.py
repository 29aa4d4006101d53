"""Making the candidate that a plan calls for."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cueboard.errors import SetupError
from cueboard.hardware import compute
from cueboard.index.contents import Contents
from cueboard.index.store import read_index_if_any
from cueboard.pipeline.prompt_set import WEIGHTS, PromptSet
from cueboard.repair.ledger import Candidate
from cueboard.repair.routing import Plan
from cueboard.repair.rules import TrainingText, write_rule
from cueboard.repair.state import State
from cueboard.repair.workshop import Workshop, gold_of
from cueboard.report.fits import index_change
from cueboard.runs.calibration import calibrate_run
from cueboard.runs.manifest import Row
from cueboard.settings import Settings


def suits(index: Contents | None, settings: Settings) -> bool:
    return index is not None and (not settings.speaker_baseline or "speaker_voice" in index.spaces)


@dataclass
class Smith:
    workshop: Workshop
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
            writer = await self.workshop.writer()
            rule, refused = await write_rule(writer, plan, state, earlier, self.known)
            prompts = plan.prompts if rule else ()
            made = blank.model_copy(
                update={"rule": rule, "prompts": prompts, "refused": tuple(refused)}
            )
        return made.model_copy(update={"diff": state.diff(made)})

    async def _precedent(self, blank: Candidate, seen: Sequence[Row], state: State) -> Candidate:
        shelf, name = self.workshop.shelf, f"round-{blank.round}"
        settings, show = self.workshop.settings, self.workshop.show_progress
        if not (
            new := await compute(shelf.fit_index, name, seen, settings, alone=False, show=show)
        ):
            return blank.model_copy(update={"refused": (("", "no training clip can be indexed"),)})
        if not suits(new, settings):
            return blank.model_copy(
                update={"refused": (("", "too few clips for --speaker-baseline"),)}
            )
        old = read_index_if_any(shelf.index(state.index))
        diff = index_change(old.summary if old else None, new.summary)
        return blank.model_copy(update={"index": name, "diff": diff})

    async def _weights(self, blank: Candidate, seen: Sequence[Row], state: State) -> Candidate:
        """A clip that is in the index is read by a map that never saw it, so its votes are fair."""
        part = f"train-to-{blank.round}"
        await self.workshop.read(part, seen, state)
        with tempfile.TemporaryDirectory(dir=self.workshop.shelf.work) as out:
            try:
                calibrate_run(self.workshop.folder(part, state), gold_of(seen), Path(out), None)
            except SetupError as error:
                return blank.model_copy(update={"refused": (("", str(error).partition(": ")[2]),)})
            return blank.model_copy(update={"weights": PromptSet(Path(out)).texts[WEIGHTS]})

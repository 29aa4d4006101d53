"""The pipeline as repair sees it: from a state and some clips to a stored, verifiable run."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from cueboard.backbone.defaults import defaults_for
from cueboard.backbone.protocol import Backbone
from cueboard.backbone.remembered import remembered
from cueboard.backbone.roles import open_backbones
from cueboard.core.errors import OutageError, SetupError
from cueboard.core.records import ModelUsed
from cueboard.core.roles import PATCHER
from cueboard.core.settings import RepairSettings
from cueboard.formats.manifest import Row
from cueboard.pipeline.models import Models
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.repair.memory import remembering
from cueboard.repair.state import State
from cueboard.repair.store import RepairStore
from cueboard.runs.answers import run_answers
from cueboard.runs.remote import RemoteModels
from cueboard.runs.runner import SharedModels, run_clips
from cueboard.runs.store import reading_run
from cueboard.runs.verification import VerifyJob, verify_run
from cueboard.scoring.evaluation import Labelled
from cueboard.sources.integrator import INTEGRATOR
from cueboard.verify.findings import Audit

Result = Prediction | Failure


@dataclass
class TrialRunner:
    settings: RepairSettings
    store: RepairStore
    rows: Sequence[Row]
    """All that will be read, by which the models that are needed are known."""
    used: dict[str, ModelUsed]
    """Those of the repair's first start, and then any that are loaded later."""
    answers: sqlite3.Connection
    cleanup: AsyncExitStack
    show_progress: bool
    _models: Models | None = None
    _workers: RemoteModels | None = None
    _writer: Backbone | None = None

    def folder(self, part: str, state: State) -> Path:
        return self.store.folder / "runs" / f"{part}-{state.id}"

    async def read(
        self, part: str, rows: Sequence[Row], state: State, first: int | None = None
    ) -> list[Result]:
        """Raises OutageError unless each clip was put to the models."""
        folder, index = self.folder(part, state), self.store.index(state.index)
        settings = self.settings.model_copy(
            update={"prompts": self.store.prompts(state), "index": index}
        )
        shared = SharedModels(
            self._remote_models if self.settings.ray else self._local_models,
            first,
            f"Reading {part}",
        )
        clips = [row.clip for row in rows]
        await run_clips(clips, folder, settings, show_progress=self.show_progress, shared=shared)
        with reading_run(folder) as store:
            results = list(islice(store.results(), first))
        for result in results:
            if isinstance(result, Failure) and result.retry:
                raise OutageError(result.error.rpartition("; ")[0])
            for segment in result.timeline:
                if isinstance(segment, Failure) and segment.retry:
                    raise OutageError(segment.error)
        return results

    async def audit(
        self, part: str, rows: Sequence[Row], state: State, *, everything: bool
    ) -> list[tuple[Result, Audit]]:
        results, folder = await self.read(part, rows, state), self.folder(part, state)
        with reading_run(folder) as store:
            done = store.audits.blame()
        due = len(rows) if everything else 0
        if not (done and done.verification.scores and done.audited >= due) or done.stale:
            settings = self.settings.model_copy(update={"index": self.store.index(state.index)})
            request = VerifyJob(run_answers(folder), gold_of(rows), everything, None, settings)
            await verify_run(folder, request, show_progress=self.show_progress)
        with reading_run(folder) as store:
            return list(zip(results, store.audits, strict=True))

    async def writer(self) -> Backbone:
        if self._writer is None:
            models, settings = await self._local_models(), self.settings
            named = settings.model or settings.text_model or settings.server
            own = defaults_for(models.hardware.free_gb).writer
            if PATCHER.name not in settings.roles and (named or not own):
                self._writer = models.backbones[INTEGRATOR.name]
                self.used[PATCHER.name] = self.used[INTEGRATOR.name]
            else:
                backbones, used = await open_backbones(
                    [PATCHER], settings, models.hardware, self.used, self.cleanup
                )
                terms = models.hardware.precision, settings.max_pixels
                self._writer = remembered(
                    backbones[PATCHER.name], used[PATCHER.name], *terms, self.answers
                )
                self._pin(used)
        return self._writer

    async def _local_models(self) -> Models:
        if self._models is None:
            clips = [row.clip for row in self.rows]
            plain = await Models.load(self.settings, self.used, self.cleanup, clips)
            self._pin(plain.used)
            self._models = remembering(plain, self.answers)
        return self._models

    async def _remote_models(self) -> RemoteModels:
        if self._workers is None:
            clips = [row.clip for row in self.rows]
            self._workers = await RemoteModels.load(
                self.settings, self.used, self.cleanup, clips, remembering
            )
            self._pin(self._workers.used)
        return self._workers

    def _pin(self, models: Mapping[str, ModelUsed]) -> None:
        """With another model, a patch would be credited with the difference between the two."""
        for role, now in models.items():
            if (was := self.used.setdefault(role, now)) != now:
                raise SetupError(
                    f"{self.store.folder} began with {was.name} as {role}, and now has {now.name}; "
                    "bring that model back, or choose another --out"
                )


def gold_of(rows: Sequence[Row]) -> Mapping[str, Labelled]:
    return {row.clip.name: Labelled(row.label_cell, row.clip.speaker) for row in rows}

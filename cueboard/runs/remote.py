"""The pipeline on Ray workers. They read the clips, and this process alone writes the run."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from cueboard.core.clip import Clip
from cueboard.core.concurrency import in_thread, together
from cueboard.core.errors import SetupError
from cueboard.core.records import ModelUsed
from cueboard.core.settings import RunSettings
from cueboard.media.segments import Segment
from cueboard.pipeline.journal import Journal
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.pipeline.setup import Setup
from cueboard.pipeline.speaker_baselines import Baseline, Heard
from cueboard.runs.cluster import Workers, workers_on
from cueboard.scoring.vocabulary import Vocabulary

if TYPE_CHECKING:
    from cueboard.pipeline.async_recognizer import AsyncRecognizer
    from cueboard.pipeline.models import Models

Wrap = Callable[["Models"], "Models"]


@dataclass
class RemoteModels:
    """Stands in for `Models`."""

    workers: Workers
    used: dict[str, ModelUsed]
    sticky: bool

    @classmethod
    async def load(
        cls,
        settings: RunSettings,
        earlier: Mapping[str, ModelUsed],
        cleanup: AsyncExitStack,
        clips: Sequence[Clip],
        wrap: Wrap | None = None,
    ) -> RemoteModels:
        """With a `wrap`, the workers remember their work, so a clip goes to the same one again."""
        assert settings.ray
        make = partial(_Reader, settings, _one_of_each_kind(clips), wrap)
        workers = await in_thread(
            None, partial(cleanup.enter_context, workers_on(settings.ray, make))
        )
        # One worker settles the defaults, so that all have the same models.
        used = await workers.ask("load", dict(earlier))
        await together(workers.ask("load", used) for _ in range(len(workers)))
        return cls(workers, used, sticky=wrap is not None)

    async def recognizer(self, setup: Setup, vocabulary: Vocabulary) -> RemoteRecognizer:
        import ray

        # In a list, or Ray would unpack it for every call.
        job = [ray.put((self.used, setup, vocabulary))]
        at_once, calibrated = await self.workers.ask("describe", job)
        return RemoteRecognizer(self, job, at_once * len(self.workers), calibrated)

    async def loaded_later(self) -> dict[str, ModelUsed]:
        each = await together(self.workers.ask("loaded_later") for _ in range(len(self.workers)))
        return {role: model for own in each for role, model in own.items()}


@dataclass(frozen=True)
class RemoteRecognizer:
    """Stands in for `AsyncRecognizer`."""

    models: RemoteModels
    job: list[Any]
    at_once: int
    calibrated: bool

    async def predict(
        self, clip: Clip, journal: Journal, baseline: Baseline | None
    ) -> Prediction | Failure:
        def arguments() -> tuple[object, ...]:
            return self.job, clip.to_send(), _Relay(journal.planned(), journal.finished()), baseline

        home, results = clip.key() if self.models.sticky else None, list[Prediction | Failure]()
        steps: dict[str, Any] = {
            "begin": journal.begin,
            "keep": journal.keep,
            "end": results.append,
        }
        async for step, given in self.models.workers.stream("predict", arguments, home):
            steps[step](*given)
        return results[-1]

    async def voices(self, clip: Clip) -> Heard:
        return Heard(*await self.models.workers.ask("voices", self.job, clip.to_send()))


@dataclass
class _Relay(Journal):
    """A worker's `Journal`, whose entries are passed on to the real one."""

    plan: Sequence[Segment]
    done: Mapping[int, Prediction | None]
    tell: Callable[[tuple[str, tuple[Any, ...]]], None] = lambda _: None

    def planned(self) -> Sequence[Segment]:
        return self.plan

    def finished(self) -> Mapping[int, Prediction | None]:
        return self.done

    def begin(self, segments: Sequence[Segment]) -> None:
        self.tell(("begin", (segments,)))

    def keep(self, number: int, result: Prediction | Failure | None) -> None:
        self.tell(("keep", (number, result)))


@dataclass
class _Reader:
    """What each worker holds."""

    settings: RunSettings
    clips: Sequence[Clip]
    wrap: Wrap | None
    _models: Models | None = None
    _latest: tuple[Any, AsyncRecognizer] | None = None
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _cleanup: AsyncExitStack = field(default_factory=AsyncExitStack)

    async def load(self, earlier: Mapping[str, ModelUsed]) -> dict[str, ModelUsed]:
        from cueboard.pipeline.models import Models

        async with self._turn:
            if self._models is None:
                models = await Models.load(self.settings, earlier, self._cleanup, self.clips)
                self._models = self.wrap(models) if self.wrap else models
        return self._models.used

    async def loaded_later(self) -> dict[str, ModelUsed]:
        return await self._models.loaded_later() if self._models else {}

    async def describe(self, job: list[Any]) -> tuple[int, bool]:
        recognizer = await self._recognizer(job)
        return recognizer.at_once, recognizer.calibrated

    async def predict(
        self, job: list[Any], sent: tuple[Clip, str], relay: _Relay, baseline: Baseline | None
    ) -> AsyncIterator[tuple[str, tuple[Any, ...]]]:
        recognizer, steps = await self._recognizer(job), asyncio.Queue[Any]()
        journal = replace(relay, tell=steps.put_nowait)
        work = asyncio.create_task(recognizer.predict(Clip.received(*sent), journal, baseline))
        work.add_done_callback(lambda _: steps.put_nowait(None))
        while step := await steps.get():
            yield step
        yield "end", (work.result(),)

    async def voices(self, job: list[Any], sent: tuple[Clip, str]) -> Heard:
        return await (await self._recognizer(job)).voices(Clip.received(*sent))

    async def _recognizer(self, job: list[Any]) -> AsyncRecognizer:
        if not (self._latest and self._latest[0] == job):
            used, setup, vocabulary = await job[0]
            own = await self.load(used)
            if unlike := [role for role in own if own[role] != used.get(role)]:
                raise SetupError(f"the Ray workers have different models for {unlike[0]}")
            async with self._turn:
                if self._models and not (self._latest and self._latest[0] == job):
                    made = await self._models.recognizer(setup, vocabulary)
                    self._latest = job, made
        assert self._latest
        return self._latest[1]


def _one_of_each_kind(clips: Sequence[Clip]) -> list[Clip]:
    """Loading needs to know only what kinds of input there are."""
    return list({(c.path and c.path.suffix.lower(), bool(c.text)): c for c in clips}.values())

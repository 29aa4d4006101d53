"""Gathering waiting requests into batches, which shrink when memory runs out."""

import asyncio
import logging
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size

from cueboard.core.errors import OutageError, is_out_of_memory
from cueboard.core.hardware import compute

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Waiting[Request, Result]:
    request: Request
    kind: Hashable
    tokens: int
    answer: asyncio.Future[Result]


class Batcher[Request, Result]:
    def __init__(
        self, run: Callable[[list[Request]], list[Result]], max_rows: int, max_tokens: int
    ) -> None:
        self._run = run
        self._max_rows = max_rows
        self._max_tokens = max_tokens
        self._waiting: list[_Waiting[Request, Result]] = []
        self._server: asyncio.Task[None] | None = None

    async def submit(self, request: Request, kind: Hashable, tokens: int) -> Result:
        """Only requests of one `kind` share a batch; `tokens` is an estimate of the length."""
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(request, kind, tokens, answer))
        if self._server is None or self._server.done():
            self._server = asyncio.create_task(self._serve())
        return await answer

    async def close(self) -> None:
        if self._server is not None:
            self._server.cancel()
            await asyncio.wait([self._server])

    async def _serve(self) -> None:
        while self._waiting:
            # Work already queued goes first, and the requests it leads to join this wave.
            await compute(lambda: None)
            await asyncio.sleep(0.005)
            wave, self._waiting = self._waiting, []
            for batch in self._batches(wave):
                await self._answer(batch)

    def _batches(
        self, wave: Sequence[_Waiting[Request, Result]]
    ) -> Iterator[list[_Waiting[Request, Result]]]:
        for kind in dict.fromkeys(item.kind for item in wave):
            batch: list[_Waiting[Request, Result]] = []
            for item in sorted((w for w in wave if w.kind == kind), key=lambda w: w.tokens):
                padded = (len(batch) + 1) * item.tokens
                if batch and (len(batch) >= self._max_rows or padded > self._max_tokens):
                    yield batch
                    batch = []
                batch.append(item)
            yield batch

    async def _answer(self, batch: list[_Waiting[Request, Result]]) -> None:
        batch = [item for item in batch if not item.answer.done()]
        if not batch:
            return
        outcome = await compute(self._attempt, [item.request for item in batch])
        if isinstance(outcome, list):
            for item, result in zip(batch, outcome, strict=True):
                if not item.answer.done():
                    item.answer.set_result(result)
        elif len(batch) > 1:
            # Any other fault is halved as well, until only the request that causes it fails.
            half = (len(batch) + 1) // 2
            if isinstance(outcome, OutageError):
                self._max_rows = min(self._max_rows, half)
                self._max_tokens = min(self._max_tokens, half * batch[-1].tokens)
                log.warning("Out of memory with %d requests; going on with %d.", len(batch), half)
            await self._answer(batch[:half])
            await self._answer(batch[half:])
        elif not batch[0].answer.done():
            batch[0].answer.set_exception(outcome)

    def _attempt(self, requests: list[Request]) -> list[Result] | Exception:
        try:
            return self._run(requests)
        except Exception as error:
            if not isinstance(told := as_told(error), OutageError):
                return error
        # Outside the handler, whose traceback holds on to the batch's tensors.
        clear_device_cache(garbage_collection=True)
        return told


def as_told(error: Exception) -> Exception:
    """Running out of memory is no clip's fault."""
    if is_out_of_memory(error) or should_reduce_batch_size(error):
        return OutageError("out of memory; free some, lower max_pixels or use a smaller model")
    return error

"""Running async work side by side, and from code that is not async."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, closing
from typing import Any, Self

from cueboard.core.errors import ClipError

_this_thread = threading.local()


async def in_thread[T](threads: Executor | None, work: Callable[[], T]) -> T:
    """If the caller is cancelled, the work ends at its next `stop_if_cancelled`."""
    cancelled = threading.Event()

    def watched() -> T:
        _this_thread.cancelled = cancelled
        try:
            return work()
        except StopIteration as error:  # a future cannot hold it, and would never end
            raise RuntimeError("StopIteration") from error
        finally:
            del _this_thread.cancelled

    try:
        return await asyncio.get_running_loop().run_in_executor(threads, watched)
    finally:
        cancelled.set()


def stop_if_cancelled() -> None:
    if (cancelled := getattr(_this_thread, "cancelled", None)) and cancelled.is_set():
        raise asyncio.CancelledError


async def together[T](jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Like asyncio.gather, but the first fault stops the other jobs before it is raised."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def both[T, Other](first: Awaitable[T], second: Awaitable[Other]) -> tuple[T, Other]:
    jobs: list[Awaitable[Any]] = [first, second]
    one, other = await together(jobs)
    return one, other


async def for_each[Item](
    items: Iterable[Item], work: Callable[[Item], Awaitable[None]], at_once: int
) -> None:
    queue = iter(items)

    async def worker() -> None:
        for item in queue:
            await work(item)

    await together(worker() for _ in range(at_once))


class Loop:
    """An event loop in a thread of its own, for callers that may have one running already, as in
    a notebook. It lasts from job to job, as a server's connections need."""

    def __init__(self) -> None:
        self._thread, self._runner = ThreadPoolExecutor(max_workers=1), asyncio.Runner()

    def run[T](self, job: Coroutine[Any, Any, T]) -> T:
        started: Future[asyncio.Task[T]] = Future()

        async def main() -> T:
            task = asyncio.create_task(job)
            started.set_result(task)
            return await task

        outcome = self._thread.submit(self._runner.run, main())
        try:
            return outcome.result()
        finally:
            if not outcome.done():  # interrupted
                task = started.result()
                task.get_loop().call_soon_threadsafe(task.cancel)

    def close(self) -> None:
        with self._thread:
            self._thread.submit(self._runner.close)


def wait_for[T](job: Coroutine[Any, Any, T]) -> T:
    with closing(Loop()) as loop:
        return loop.run(job)


class KeptOpen:
    """Keeps its models loaded until it is closed, or its `with` block ends."""

    def __init__(self) -> None:
        self._loop: Loop | None = Loop()
        self._cleanup = AsyncExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._loop:
            self._loop.run(self._cleanup.aclose())
            self._loop.close()
            self._loop = None

    def _run[T](self, job: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if self._loop is None:
            raise ClipError(f"this {type(self).__name__} is closed")
        if hasattr(_this_thread, "cancelled"):  # it would wait for the very thread that it is on
            raise ClipError(f"a {type(self).__name__} can be called only from an `async def vote`")
        return self._loop.run(job())

    def _start[T](self, job: Callable[[], Coroutine[Any, Any, T]]) -> T:
        try:
            return self._run(job)
        except BaseException:
            self.close()
            raise

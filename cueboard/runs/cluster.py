"""Ray workers. Each holds one object, such as loaded models, whose methods it runs."""

import asyncio
import inspect
import logging
import os
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from cueboard.core.concurrency import stop_if_cancelled
from cueboard.core.errors import CueboardError, OutageError, SetupError, first_line

log = logging.getLogger(__name__)

_CORES_A_WORKER = 4  # a small model gains little from more
_BYTES_A_WORKER = 6e9
_ATTEMPTS = 3
_START_SECONDS = 120


class Workers:
    def __init__(self, actors: list[Any]) -> None:
        self._actors = actors
        self._busy = [0] * len(actors)
        self._homes: dict[Hashable, int] = {}
        self._said: set[str] = set()
        self._down: dict[int, Any] = {}  # each one's greeting, which it answers when it is back
        self._last_attempt = False

    def __len__(self) -> int:
        return len(self._actors)

    async def ask(self, method: str, *arguments: object) -> Any:
        (answer,) = [one async for one in self.stream(method, lambda: arguments)]
        return answer

    async def stream(
        self, method: str, arguments: Callable[[], tuple[object, ...]], home: Hashable = None
    ) -> AsyncIterator[Any]:
        """What the method yields or returns. If its worker dies, it is asked again, with fresh
        `arguments`. Calls with one `home` go to one worker, which may remember something of it."""
        from ray.exceptions import RayError, RayTaskError

        for attempt in range(1, _ATTEMPTS + 1):
            number = await self._choose(home, last=attempt == _ATTEMPTS)
            self._busy[number] += 1
            try:
                answer = None
                async for reference in self._actors[number].call.remote(method, arguments()):
                    kind, content = await reference
                    if kind == "fault":
                        raise content
                    if kind == "said":
                        self._say(content)
                    elif kind == "yielded":
                        yield content
                    else:
                        answer = [content]
                for content in answer or ():  # only now, so that no retry gives it twice
                    yield content
                return
            except RayTaskError as error:
                raise SetupError(f"a Ray worker cannot work ({first_line(error.cause)})") from error
            except RayError as error:
                self._down.setdefault(number, _greeting(self._actors[number]))
                if attempt == _ATTEMPTS:
                    raise OutageError("its Ray worker died each time") from error
                self._say("A Ray worker died; its clips are read again.")
            finally:
                self._busy[number] -= 1
                self._last_attempt &= attempt != _ATTEMPTS

    async def _choose(self, home: Hashable, *, last: bool) -> int:
        """Last attempts take turns, so that a clip that kills workers fails alone."""
        import ray

        waited = 0
        while True:
            for number, greeting in list(self._down.items()):
                with suppress(ray.exceptions.RayError):  # it is gone for good
                    if ray.wait([greeting], timeout=0)[0] and ray.get(greeting):
                        del self._down[number]
            alive = [number for number in range(len(self)) if number not in self._down]
            if alive and not (last and self._last_attempt):
                break
            if (waited := 0 if alive else waited + 1) > _START_SECONDS:
                raise OutageError("no Ray worker is left")
            await asyncio.sleep(1)
        self._last_attempt |= last
        number = self._homes.get(home, -1)
        number = number if number in alive else min(alive, key=self._busy.__getitem__)
        if home is not None:
            self._homes[home] = number
        return number

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("%s", message)


@contextmanager
def workers_on(address: str, make: Callable[[], object]) -> Iterator[Workers]:
    """`make` runs once in each worker, and again if the worker is restarted."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "1")  # or a wrong address takes 12 minutes
    try:
        import ray
    except ImportError as error:
        raise SetupError("--ray needs cueboard's ray extra: pip install '.[ray]'") from error
    with ExitStack() as cleanup:
        if not ray.is_initialized():
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
            except ray.exceptions.AuthenticationError as error:
                raise SetupError(
                    f"the token for the Ray cluster at {address} is missing or wrong; copy the "
                    "head node's ~/.ray/auth_token here, or set RAY_AUTH_TOKEN to what `ray "
                    "get-auth-token` prints there (or RAY_AUTH_MODE=disabled, if it has none)"
                ) from error
            except (OSError, ValueError, RuntimeError) as error:
                raise SetupError(
                    f"no Ray cluster answers at {address} ({first_line(error)})"
                ) from error
            cleanup.callback(ray.shutdown)
        host: Any = ray.remote(max_restarts=-1)(_Host)
        actors = [
            host.options(num_cpus=cores, num_gpus=gpus).remote(make, cores, Path.cwd())
            for cores, gpus in shares([node["Resources"] for node in ray.nodes() if node["Alive"]])
        ]
        for actor in actors:
            cleanup.callback(ray.kill, actor)
        greetings = {actor.greet.remote(): actor for actor in actors}
        for _ in range(_START_SECONDS):
            stop_if_cancelled()
            ready, late = ray.wait([*greetings], num_returns=len(actors), timeout=1)
            if not late:
                break
        for greeting in late:  # another job holds its place
            ray.kill(greetings[greeting])
        try:
            if not ray.get(ready):
                raise SetupError(f"the Ray cluster at {address} has no free processor or GPU")
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise SetupError(
                f"a Ray worker cannot start ({cause}); install cueboard on each node"
            ) from error
        log.info("Using %d Ray workers.", len(ready))
        yield Workers([greetings[greeting] for greeting in ready])


def _greeting(actor: Any) -> Any:
    return actor.greet.options(max_task_retries=-1).remote()


def shares(nodes: list[dict[str, float]]) -> list[tuple[int, int]]:
    """Each worker's cores and GPUs. Beside GPUs, other nodes would only hold the job up."""
    with_gpus = [node for node in nodes if node.get("GPU", 0) >= 1]
    found = []
    for node in with_gpus or nodes:
        cores = int(node.get("CPU", 0))
        fitting = min(cores // _CORES_A_WORKER, node.get("memory", 0) // _BYTES_A_WORKER)
        count = int(node["GPU"] if with_gpus else max(1, fitting) * bool(cores))
        found += [(cores // max(1, count), int(bool(with_gpus)))] * count
    return found


class _Host(logging.Handler):
    def __init__(self, make: Callable[[], object], cores: int, folder: Path) -> None:
        import torch

        super().__init__(logging.WARNING)
        torch.set_num_threads(max(1, cores))
        self._messages: list[str] = []
        logging.getLogger("cueboard").addHandler(self)
        with suppress(OSError):  # a model may be named by a relative path
            os.chdir(folder)
        self._held = make()

    def emit(self, record: logging.LogRecord) -> None:
        self._messages.append(record.getMessage())

    async def greet(self) -> bool:
        return True

    async def call(self, method: str, arguments: tuple[object, ...]) -> AsyncIterator[Any]:
        try:
            result = getattr(self._held, method)(*arguments)
            if inspect.isasyncgen(result):
                async for piece in result:
                    yield "yielded", piece
            else:
                yield "returned", await result
        except CueboardError as error:
            yield "fault", error
        while self._messages:
            yield "said", self._messages.pop(0)

"""Decoding in a process of its own, so that a decoder that crashes or hangs costs one clip."""

import atexit
import inspect
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cueboard.core.errors import (
    OUT_OF_MEMORY,
    ClipError,
    CueboardError,
    FaultError,
    SetupError,
    cause_of,
    first_line,
    is_out_of_memory,
    is_refusal_by,
    starting,
)
from cueboard.core.headroom import has_room

PATIENCE = 30  # seconds, and more for a large job
_SLOWEST_BYTES_A_SECOND = 1e6
_START_SECONDS = 300
_IDLE_SECONDS = 60  # then it ends, and lets go of any file
# multiprocessing would run the caller's script again. -P keeps the current folder off the path.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    "from cueboard.media.isolation import serve; serve()"
)


class _StoppedError(ClipError):
    pass


class _KilledError(_StoppedError, FaultError):
    pass


def apart[T](work: Callable[..., T], *arguments: object, seconds: float = 0.0) -> T:
    """`seconds` is how much longer than PATIENCE it may take."""
    result: T
    (result,) = apart_in_pieces(work, *arguments, seconds=seconds)
    return result


def apart_in_pieces(
    work: Callable[..., Any], *arguments: object, seconds: float = 0.0
) -> Iterator[Any]:
    """What a generator yields. Each piece has the whole time."""
    given = False
    while True:
        decoder = _take()
        try:
            for piece in decoder.run(work, arguments, PATIENCE + seconds):
                given = True
                yield piece
            return
        except _StoppedError:
            if given or decoder.jobs == 1:  # else an earlier file may have done the harm
                raise
        finally:
            if decoder.is_idle:
                _idle.append(decoder)
            else:
                decoder.close()


def seconds_to_read(path: Path) -> float:
    try:
        return path.stat().st_size / _SLOWEST_BYTES_A_SECOND
    except OSError, ValueError:
        return 0.0


def serve() -> None:
    """The decoder's side. It ends when the program that started it does."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints would garble the replies

    def reply(kind: str, content: object = None) -> None:
        pickle.dump((kind, content), replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    reply("done")
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            with starting():  # this imports the work's module
                work, arguments = pickle.load(sys.stdin.buffer)
        except SetupError as error:
            reply("done", SetupError(f"the decoder cannot start: {error}"))
            return  # the rest of the job is still in the pipe
        reply("begun")
        try:
            result = work(*arguments)
            for piece in result if inspect.isgenerator(result) else [result]:
                reply("piece", piece)
        except Exception as error:
            reply("done", _judged(error))
        else:
            reply("done")


def _judged(error: Exception) -> CueboardError:
    """Whose fault it is: the file's, the machine's or cueboard's."""
    if is_out_of_memory(error):
        if has_room():  # a damaged header can ask for gigabytes
            return ClipError("the file is damaged or too large: decoding it ran out of memory")
        return FaultError(OUT_OF_MEMORY)
    if isinstance(error, CueboardError):
        return error
    if isinstance(error, ImportError):
        return SetupError(cause_of(error))
    # PyAV's parsing is compiled, so an error of these types comes from how it was called.
    misused = isinstance(error, TypeError | AttributeError)
    if is_refusal_by(error, "PIL") or (is_refusal_by(error, "av") and not misused):
        return ClipError(f"the file is damaged ({type(error).__name__}: {first_line(error)})")
    return FaultError(cause_of(error))


class _Decoder:
    def __init__(self) -> None:
        self.jobs, self.is_idle = 0, True
        self._seconds_left, self._hung = float("inf"), False
        self._closed = threading.Event()
        try:
            self._process: Any = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, *map(os.path.abspath, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        except OSError as error:
            cause = OUT_OF_MEMORY if is_out_of_memory(error) else first_line(error)
            raise SetupError(f"the decoder cannot start: {cause}") from error
        try:
            with starting():
                threading.Thread(target=self._watch, daemon=True).start()
            self._receive(_START_SECONDS)
        except (SetupError, _StoppedError) as error:
            self.close()
            raise error if isinstance(error, SetupError) else _not_started() from None

    def run(self, work: object, arguments: object, seconds: float) -> Iterator[Any]:
        self.jobs, self.is_idle, self._seconds_left = self.jobs + 1, False, seconds
        with suppress(OSError):  # if it has died, the missing reply says so
            pickle.dump((work, arguments), self._process.stdin)
            self._process.stdin.flush()
        try:
            kind, refusal = self._receive(_START_SECONDS)
        except _StoppedError:
            if self.jobs > 1:  # it died between two files
                raise
            raise _not_started() from None
        if kind != "begun":
            raise refusal
        while (reply := self._receive(seconds))[0] == "piece":
            yield reply[1]
        self.is_idle = True
        if reply[1]:
            raise reply[1]

    def close(self) -> None:
        self._closed.set()
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass

    def _receive(self, seconds: float) -> Any:
        self._seconds_left = seconds
        try:
            return pickle.load(self._process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            if not self._hung and self._was_killed():
                raise _KilledError("the decoder was killed, as when memory runs out") from None
            how = f"hung for {seconds:.0f} s" if self._hung else "crashed"
            raise _StoppedError(f"the decoder {how} on it; the file may be damaged") from None
        finally:
            self._seconds_left = float("inf")

    def _was_killed(self) -> bool:
        with suppress(subprocess.TimeoutExpired):
            return bool(self._process.wait(1) == -9)  # SIGKILL, which Windows lacks
        return False

    def _watch(self) -> None:
        # Counted a second at a time, so that a suspended program is not taken for a hung one.
        idle, jobs = 0, 0
        while not self._closed.wait(1):
            idle, jobs = idle + 1 if jobs == self.jobs else 0, self.jobs
            if idle > _IDLE_SECONDS:
                with suppress(ValueError):  # it is at work
                    _idle.remove(self)
                    self.close()
            if self._seconds_left < float("inf"):
                self._seconds_left -= 1
            if self._seconds_left < 0:
                self._hung = True
                self._process.kill()


def _not_started() -> SetupError:
    return SetupError(
        f"the decoder stops under {sys.executable} before it opens any file; "
        "the machine is out of memory, or cueboard's installation is at fault"
    )


_idle: list[_Decoder] = []


def _take() -> _Decoder:
    try:
        return _idle.pop()
    except IndexError:
        return _Decoder()


@atexit.register
def close_decoders() -> None:
    while _idle:
        _idle.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)

"""What can go wrong, sorted by what it costs: the whole job, one clip, or one attempt."""

import errno
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

OUT_OF_MEMORY = "out of memory; free some, or raise this program's limit (ulimit -v)"
_OUT_OF_GPU_MEMORY = 'out of GPU memory; free some, use a smaller model, or set device = "cpu"'

# How the loader, threads, torch, C++ and Rust say it, none of them with a MemoryError.
_NO_MEMORY = re.compile(
    "failed to map segment|cannot map zero-fill|can(not|'t) allocate memory(?! in static)"
    "|out of memory|can't start new thread|bad_alloc|pthread_create failed|failed to allocate"
    "|insufficient memory|paging file is too small",
    re.IGNORECASE,
)
_ON_A_GPU = re.compile("(CUDA|MPS backend)( error:)? out of memory")
_WRONG_CALL = re.compile("(keyword|positional)(-only)? argument")


class CueboardError(Exception):
    """A fault whose message is written for the user."""


class SetupError(CueboardError):
    """The job cannot start or go on. What was stored is intact."""


class ClipError(CueboardError):
    """One clip cannot be read. The batch goes on."""


class FaultError(ClipError):
    """cueboard itself went wrong on one clip. The batch goes on, and the file may be sound."""


class OutageError(CueboardError):
    """A model could not be asked. The clip is left to be tried again."""


def first_line(error: BaseException) -> str:
    """A library's exception as a phrase that fits in a one-line message."""
    from pydantic import ValidationError  # this module must load when no library can

    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        what = fault["msg"].removeprefix("Value error, ")
        return f"{where}: {what}" if where else what
    lines = str(getattr(error, "strerror", None) or error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__


def cause_of(error: BaseException) -> str:
    """For the user. What nothing here foresaw is cueboard's fault, and never their input's."""
    if isinstance(error, CueboardError):
        return str(error)
    if is_out_of_memory(error):
        return _OUT_OF_GPU_MEMORY if _ON_A_GPU.search(str(error)) else OUT_OF_MEMORY
    told = f"{type(error).__name__}: {first_line(error)}"
    if isinstance(error, ImportError):
        return f"a fault in cueboard's installation ({told}); install it again"
    return f"a fault in cueboard, not in your input ({told}); please report it"


@contextmanager
def starting() -> Iterator[None]:
    """Around what every clip needs, which may be loaded as late as the first clip is read."""
    try:
        yield
    except CueboardError:
        raise
    except Exception as error:
        raise SetupError(cause_of(error)) from error


def is_worth_retrying(error: BaseException) -> bool:
    """Whether the same input may succeed later, with more memory or a mended cueboard."""
    return isinstance(error, FaultError) or not isinstance(error, ClipError)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Libraries wrap it in errors of their own, so its causes count too."""
    seen: list[BaseException] = []
    while error is not None and error not in seen:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return True
        if _NO_MEMORY.search(str(error)):
            return True
        seen.append(error)
        error = error.__cause__ or error.__context__
    return False


def is_refusal_by(error: BaseException, *libraries: str) -> bool:
    """Whether one of them raised it over what it was reading, as parsers do with errors of any
    type. Not so if cueboard's own code raised it, or called the library wrongly."""
    if isinstance(error, ImportError | NameError) or is_out_of_memory(error):
        return False
    if isinstance(error, TypeError) and _WRONG_CALL.search(str(error)):
        return False
    packages = [
        frame.f_globals.get("__name__", "").partition(".")[0]
        for frame, _ in traceback.walk_tb(error.__traceback__)
    ]
    return any(one in libraries for one in takewhile("cueboard".__ne__, reversed(packages)))

"""Whether memory is left, asked before a library finds out by aborting or spinning for ever."""

import mmap
import os
import sys
from pathlib import Path
from typing import Any

from cueboard.core.errors import OUT_OF_MEMORY, SetupError

_LEAST_MEGABYTES = 256
_WITH_OPENBLAS = ("numpy", "scipy", "cv2", "faiss")
_MEGABYTES_A_THREAD = 40  # OpenBLAS's buffer and stack
_MOST_THREADS = 64


def has_room(megabytes: int = _LEAST_MEGABYTES) -> bool:
    try:
        mmap.mmap(-1, megabytes << 20, access=mmap.ACCESS_COPY).close()
    except OSError, MemoryError:
        return False
    return True


def guard_imports() -> None:
    """Under a memory limit, a compiled module that would not fit stops the job."""
    if sys.platform == "win32":
        return
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    if any(limit != resource.RLIM_INFINITY for limit in limits):
        sys.addaudithook(_check_import)


def _check_import(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "import" and arguments[1]:  # only a compiled module's event names its file
        name, file = arguments[:2]
        needed = _LEAST_MEGABYTES
        if name.partition(".")[0] in _WITH_OPENBLAS:
            needed += _blas_threads() * _MEGABYTES_A_THREAD
        elif name == "torch._C":  # its libraries are mapped, and then allocate as they start
            needed += sum(one.stat().st_size for one in Path(file).parent.glob("lib/*.so")) >> 20
        if not has_room(needed):
            raise SetupError(OUT_OF_MEMORY)
    elif event == "ctypes.dlopen" and not has_room():
        raise SetupError(OUT_OF_MEMORY)


def _blas_threads() -> int:
    asked = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS") or ""
    return min(int(asked) if asked.isdecimal() else _MOST_THREADS, os.cpu_count() or 1)

"""The device that models run on, and the one thread that feeds it."""

import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import torch

from cueboard.core.concurrency import in_thread
from cueboard.core.errors import SetupError

# torch spreads each operation over all cores, so two threads calling it only slow each other.
_WORKER = ThreadPoolExecutor(max_workers=1, thread_name_prefix="cueboard-compute")


async def compute[**P, T](work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run blocking work in its turn, leaving the event loop free."""
    return await in_thread(_WORKER, partial(work, *args, **kwargs))


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str
    free_gb: float  # on the accelerators; 0 on a CPU

    @property
    def dtype(self) -> torch.dtype:
        dtype: torch.dtype = getattr(torch, self.precision)
        return dtype


def find_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if device == "auto":
        device = next(name for name, found in present.items() if found)
    elif not present[device]:
        raise SetupError(f'torch finds no {device} device here; set device = "auto" or "cpu"')
    if device == "cuda":
        # An earlier job's models linger in cycles, and then in torch's cache, which is not "free".
        gc.collect()
        torch.cuda.empty_cache()
        torch.backends.cudnn.allow_tf32 = False  # or float32 convolutions keep only 10 bits
        fastest = "bfloat16" if torch.cuda.is_bf16_supported(False) else "float16"
    elif device == "mps":
        fastest = "bfloat16"
    else:
        # Emulated bfloat16 is slower than float32.
        fastest = "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"
    free = sum(_free_bytes(device))  # accelerate spreads a model over all of them
    return Hardware(device, fastest if precision == "auto" else precision, free / 1e9)


def least_free_bytes(device: str) -> int:
    return min(_free_bytes(device), default=0)


def _free_bytes(device: str) -> list[int]:
    if device == "mps":
        return [torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()]
    count = torch.cuda.device_count() if device == "cuda" else 0
    return [torch.cuda.mem_get_info(number)[0] for number in range(count)]

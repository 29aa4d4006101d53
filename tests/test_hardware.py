"""Choosing by a GPU's free memory, on a stand-in for one."""

import gc
import weakref

import torch

from cueboard.core.hardware import find_hardware


def test_an_earlier_jobs_model_does_not_count_against_free_memory(monkeypatch):
    model = torch.nn.Identity()
    model.cycle = [model]
    alive, free = weakref.ref(model), [6e9]

    def empty_cache():
        free[0] = 6e9 if alive() else 24e9

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda _: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free[0], 24e9))
    monkeypatch.setattr(torch.cuda, "empty_cache", empty_cache)
    gc.collect()  # it is now among the oldest, as a model is after a run
    del model
    assert find_hardware("cuda").free_gb == 24

"""torch's private operators are used where they work, and nowhere else."""

import pytest
import torch

from cueboard.core.cpu_kernels import speed_up


def refusing(*_):
    raise RuntimeError("no such overload")


@pytest.mark.parametrize("operator", [None, refusing, lambda given, *_: given])
def test_a_model_answers_alike_whatever_became_of_the_operator(monkeypatch, operator):
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        pytest.skip("needs a processor with bfloat16")
    if operator:
        monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator, raising=False)
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(8, 8)).bfloat16().requires_grad_(False)
    network.device, network.dtype = torch.device("cpu"), torch.bfloat16
    given = torch.randn(3, 8, dtype=torch.bfloat16)
    expected = network(given)
    speed_up(network)
    assert torch.allclose(network(given), expected, atol=0.02)
    assert (type(network[0]) is torch.nn.Linear) == bool(operator)

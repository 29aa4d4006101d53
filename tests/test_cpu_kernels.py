"""torch's private operators are used where they work, and nowhere else."""

import pytest
import torch

from cueboard.core.cpu_kernels import speed_up


def refusing(*_):
    raise RuntimeError("no such overload")


@pytest.mark.parametrize("name", ["_linear_pointwise", "_reorder_linear_weight"])
@pytest.mark.parametrize("operator", ["as it is", None, refusing, lambda given, *_: given * 0])
def test_a_model_answers_alike_whatever_became_of_the_operator(monkeypatch, name, operator):
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        pytest.skip("needs a processor with bfloat16")
    if changed := operator != "as it is":
        monkeypatch.setattr(torch.ops.mkldnn, name, operator, raising=False)
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(8, 8)).bfloat16().requires_grad_(False)
    network.device, network.dtype = torch.device("cpu"), torch.bfloat16
    given = torch.randn(3, 8, dtype=torch.bfloat16)
    expected = network(given)
    speed_up(network)
    assert torch.allclose(network(given), expected, atol=0.02)
    assert (type(network[0]) is torch.nn.Linear) == changed

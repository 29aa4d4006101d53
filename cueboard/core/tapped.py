"""A frozen encoder, and the wide activations inside its feed-forward blocks."""

from typing import Any

import torch
import transformers
from torch import Tensor

from cueboard.core.hardware import Hardware
from cueboard.core.hub import SAFE_LOADING, ModelFiles


class Tapped:
    """A model whose feed-forward activations are collected, a layer at a time, as it runs."""

    def __init__(self, model: Any, hardware: Hardware) -> None:
        self.model = model.to(hardware.device)
        self._activations: list[Tensor] = []
        narrowing = [
            module
            for module in model.modules()
            if isinstance(module, torch.nn.Linear) and module.in_features > module.out_features
        ]
        if not narrowing:
            raise ValueError("it has no feed-forward blocks")
        for module in narrowing:
            module.register_forward_pre_hook(lambda _, given: self._activations.append(given[0]))

    def take(self) -> list[Tensor]:
        taken, self._activations = self._activations, []
        return taken

    def put(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.model.device, self.model.dtype)


def pretrained(files: ModelFiles, hardware: Hardware) -> Any:
    return transformers.AutoModel.from_pretrained(
        files.folder, dtype=hardware.dtype, **SAFE_LOADING
    )

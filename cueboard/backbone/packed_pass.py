"""One pass of a Llama over the next tokens of many requests, laid end to end with no padding."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from cueboard.backbone.chat_model import ChatModel
from cueboard.core.cpu_kernels import speed_up

_ATTENTION = "cueboard_packed"


class Part(NamedTuple):
    """One request's share of a pass."""

    embeddings: Tensor
    start: int
    """How many of its tokens are in its cache already."""
    cache: Tensor
    """Layers x (keys, values) x heads x positions x width."""


class _Place(NamedTuple):
    length: int
    new: Sequence[Tensor]
    keys: Sequence[Tensor]
    values: Sequence[Tensor]
    """Like `new` and `keys`, a view of the cache for each layer."""
    mask: Tensor | None


class PackedPass:
    def __init__(self, model: ChatModel) -> None:
        self._decoder = model.network.get_decoder()
        self._decoder.set_attn_implementation(_ATTENTION)
        speed_up(model.network, getattr(model.network.base_model, "vision_model", None))
        self._head = model.network.get_output_embeddings()

    @staticmethod
    def suits(model: ChatModel) -> bool:
        """Others place their tokens or limit their attention in ways of their own."""
        known = model.network.config.model_type in ("llama", "smolvlm")
        return known and model.config.model_type == "llama" and model.network.device.type == "cpu"

    def logits(self, parts: Sequence[Part], wanted: Sequence[int]) -> Tensor:
        """For the token after each of the `wanted` parts. It adds all of them to their caches."""
        counts = torch.tensor([len(part.embeddings) for part in parts])
        positions = [torch.arange(part.start, part.start + len(part.embeddings)) for part in parts]
        states = self._decoder(
            inputs_embeds=torch.cat([part.embeddings for part in parts])[None],
            position_ids=torch.cat(positions)[None],
            use_cache=False,
            places=list(map(_place, parts)),
        ).last_hidden_state[0]
        last = states[counts.cumsum(0)[list(wanted)] - 1]
        logits: Tensor = self._head(last).float() if wanted else last
        return logits


def _place(part: Part) -> _Place:
    count = len(part.embeddings)
    so_far = part.cache[..., : part.start + count, :]
    mask = None
    if count > 1:
        mask = so_far.new_full((count, part.start + count), -torch.inf).triu(part.start + 1)
    keys, values = (half.unbind() for half in so_far.split(1, dim=1))
    return _Place(count, so_far[..., part.start :, :].unbind(), keys, values, mask)


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _: None, **given: Any
) -> tuple[Tensor, None]:
    layer, places, scale = module.layer_idx, given["places"], given["scaling"]
    counts, heads, width = [place.length for place in places], query.shape[1], query.shape[3]
    pieces = zip(
        places, query.split(counts, 2), torch.cat([key, value]).split(counts, 2), strict=True
    )
    found = []
    for place, queries, new in pieces:
        place.new[layer].copy_(new)
        if place.length == 1:  # heads that share keys go as one query's rows, which is faster
            queries = queries.view(1, key.shape[1], -1, width)
        attended = scaled_dot_product_attention(
            queries,
            place.keys[layer],
            place.values[layer],
            place.mask,
            scale=scale,
            enable_gqa=True,
        )
        found.append(attended.reshape(1, heads, -1, width))
    return torch.cat(found, dim=2).transpose(1, 2), None


AttentionInterface.register(_ATTENTION, _attend)

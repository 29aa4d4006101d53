"""One pass of a Llama over the next tokens of many requests, laid end to end with no padding."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from cueboard.backbone.chat_model import ChatModel
from cueboard.core.cpu_kernels import speed_up
from cueboard.core.errors import first_line

log = logging.getLogger(__name__)

_ATTENTION = "cueboard_packed"
_TRIAL = "I am so glad that you came"
_TOLERANCE = 0.1  # of the logits' spread: far over bfloat16's rounding, and under a lost cache's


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
        self._head = model.network.get_output_embeddings()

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


def packed_pass_for(model: ChatModel) -> PackedPass | None:
    """None, with the model as it was, unless a trial gives what the plain pass does.

    It reaches into transformers' layers, which a new version may change without notice.
    """
    if not _suits(model):
        return None
    network = model.network
    decoder = network.get_decoder()
    usual = getattr(decoder.config, "_attn_implementation", "sdpa")
    try:
        one_pass = _tried(model)
    except Exception as error:
        log.warning("The fast CPU engine is off (%s); answers take longer.", first_line(error))
        decoder.set_attn_implementation(usual)
        return None
    speed_up(network, getattr(network.base_model, "vision_model", None))
    return one_pass


def _suits(model: ChatModel) -> bool:
    """Others place their tokens or limit their attention in ways of their own."""
    known = model.network.config.model_type in ("llama", "smolvlm")
    usable = model.network.device.type == "cpu" and (model.pictures is not None or not model.sees)
    return known and model.config.model_type == "llama" and usable


@torch.inference_mode()
def _tried(model: ChatModel) -> PackedPass:
    """On a prompt, and then on one more token from its cache."""
    network = model.network
    tokens = torch.tensor(model.tokenizer.encode(_TRIAL))
    expected = network(input_ids=tokens[None], use_cache=False).logits[0, -2:].float()
    AttentionInterface.register(_ATTENTION, _attend)
    network.get_decoder().set_attn_implementation(_ATTENTION)
    one_pass, embeddings = PackedPass(model), network.get_input_embeddings()(tokens)
    *outer, width = model.cache_shape
    cache = embeddings.new_zeros(*outer, len(tokens), width)
    parts = Part(embeddings[:-1], 0, cache), Part(embeddings[-1:], len(tokens) - 1, cache)
    found = torch.cat([one_pass.logits([part], [0]) for part in parts])
    if not ((found - expected).std(dim=1) <= _TOLERANCE * expected.std(dim=1)).all():
        raise ArithmeticError("its trial came out wrong")
    return one_pass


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

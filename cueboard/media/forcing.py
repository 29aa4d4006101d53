"""Whisper's decoder, made to write a known text, to see where in the sound it finds each token."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from cueboard.core.records import Floats

_CONTEXT = 64  # tokens read again before each further part of a text that the decoder cannot hold


class Forced(NamedTuple):
    places: Sequence[int]
    """Where each token ends in the text."""
    attention: Floats
    """A row for each token and one for the text's end, over the encoder's frames."""
    surprisal: Floats
    """Of each token, in nats."""


@dataclass(frozen=True)
class Forcing:
    """What it needs of a checkpoint, whichever package holds it."""

    projections: Sequence[tuple[nn.Module, nn.Module]]
    """Each layer's cross-attention query and key."""
    heads_a_layer: int
    alignment_heads: Iterable[Sequence[int]] | None
    """As (layer, head). With none named, every head of the later layers stands in."""
    prompt: Sequence[int]
    """The start token, and then those that follow the language's."""
    languages: Sequence[int]
    """The tokens to choose from; none for an English-only checkpoint."""
    positions: int

    def force(
        self, decode: Callable[[Tensor], Tensor], tokens: Sequence[int], places: Sequence[int]
    ) -> Forced:
        """`decode` gives the logits for a batch of tokens."""
        prompt = [self.prompt[0], *self._language(decode), *self.prompt[1:]]
        step, attention, surprisal = self.positions - len(prompt) - _CONTEXT, [], []
        for first in range(0, len(tokens), step):
            before, part = tokens[max(0, first - _CONTEXT) : first], tokens[first : first + step]
            rows, logits = self._attend(decode, [*prompt, *before, *part], len(part) + 1)
            attention.append(rows[:-1])
            surprisal.append(-logits.float().log_softmax(-1)[range(len(part)), part])
        joined = torch.cat([*attention, rows[-1:]]), torch.cat(surprisal)
        return Forced(places, *(np.asarray(one.cpu()) for one in joined))

    def _language(self, decode: Callable[[Tensor], Tensor]) -> Sequence[int]:
        if len(self.languages) < 2:
            return self.languages
        logits = decode(torch.tensor([self.prompt[:1]]))[0, 0, self.languages]
        return [self.languages[int(logits.argmax())]]

    def _attend(
        self, decode: Callable[[Tensor], Tensor], tokens: list[int], last: int
    ) -> tuple[Tensor, Tensor]:
        """Of the last few tokens. The fast attention kernels keep no weights, hence the hooks."""
        seen: dict[nn.Module, Tensor] = {}

        def keep(module: nn.Module, _: object, output: Tensor) -> None:
            seen[module] = output[0].unflatten(-1, (self.heads_a_layer, -1))

        with ExitStack() as hooks:
            for module in (one for pair in self.projections for one in pair):
                hooks.enter_context(module.register_forward_hook(keep))
            logits = decode(torch.tensor([tokens]))[0, -last:]
        layers, total = len(self.projections), torch.zeros(())
        later = (
            (n, head) for n in range(layers // 2, layers) for head in range(self.heads_a_layer)
        )
        for layer, head in self.alignment_heads or later:
            queries, keys = (seen[one][:, head].float() for one in self.projections[layer])
            total = total + (queries[-last:] @ keys.T / keys.shape[1] ** 0.5).softmax(-1)
        return total, logits

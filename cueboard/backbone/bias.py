"""Removing a model's standing preference among options."""

import asyncio
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from cueboard.backbone.protocol import Backbone, Prompt
from cueboard.core.concurrency import together
from cueboard.core.cost import Meter

Shares = NDArray[np.float64]

# Of a uniform share. It keeps an option that no reference calls for from being blown up.
_FLOOR = 0.05


class Biases:
    """A model's bias is its mean answer over references that call for each option in turn.

    A model that reads them rightly has a flat mean and is left as it is. The references are
    fixed, so no answer depends on which other clips share its run.
    """

    def __init__(self) -> None:
        self._known: dict[Hashable, Shares] = {}
        self._locks: dict[Hashable, asyncio.Lock] = {}

    async def of(
        self, backbone: Backbone, references: Sequence[Prompt], options: Sequence[str], meter: Meter
    ) -> Shares | None:
        """None if any reference got a malformed answer, as the rest would be lopsided."""
        shares = await self.answers(backbone, references, options, meter)
        if np.isnan(shares).any():
            self._known.pop(_key(backbone, references, options), None)  # they are asked again
            return None
        return np.asarray(shares.mean(axis=0) + _FLOOR / len(options))

    async def answers(
        self, backbone: Backbone, references: Sequence[Prompt], options: Sequence[str], meter: Meter
    ) -> Shares:
        """A row for each reference, which is NaN for a malformed answer. They are asked once."""
        key = _key(backbone, references, options)
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key not in self._known:
                weighings = await together(backbone.weigh(one, options) for one in references)
                for weighing in weighings:
                    meter.add("bias", weighing.cost)
                unknown = [np.nan] * len(options)
                rows = [unknown if one.fault else softmax(one.scores) for one in weighings]
                self._known[key] = np.array(rows)
            return self._known[key]


def _key(backbone: Backbone, references: Sequence[Prompt], options: Sequence[str]) -> Hashable:
    return backbone, *(one.key(list(options)) for one in references)


def unbiased(scores: Sequence[float], bias: Shares) -> list[float]:
    return [float(share) for share in softmax(np.array(scores) - np.log(bias))]

"""A request to a local model, and its answer held to a shape and length as it grows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from llguidance import LLMatcher
from numpy.typing import NDArray

from cueboard.backbone.protocol import Prompt
from cueboard.core.cost import Cost

_NO_REPEAT = 4  # prose may not repeat this many tokens in a row; small models loop otherwise


@dataclass
class Decoding:
    """Under a grammar, or as prose until `is_whole` says so."""

    max_tokens: int
    end_tokens: Collection[int]
    matcher: LLMatcher | None = None
    is_whole: Callable[[list[int]], bool] = lambda tokens: False
    tokens: list[int] = field(default_factory=list)
    complete: bool = False

    @property
    def done(self) -> bool:
        return self.complete or len(self.tokens) >= self.max_tokens

    def banned(self, vocabulary: int) -> NDArray[np.bool_]:
        if self.matcher is None or self.done:
            banned = np.zeros(vocabulary, bool)
            banned[_repeats(self.tokens)] = True
            return banned
        bits = np.frombuffer(self.matcher.compute_bitmask(), np.uint8)
        return np.asarray(np.unpackbits(bits, count=vocabulary, bitorder="little") == 0)

    def take(self, token: int) -> None:
        if self.done:
            return
        if token in self.end_tokens:
            self.complete = True
            return
        self.tokens.append(token)
        if self.matcher is None:
            self.complete = self.is_whole(self.tokens)
        else:
            self.matcher.consume_token(token)
            self.complete = self.matcher.is_stopped()

    def take_fixed(self) -> None:
        """What the grammar leaves no choice about, such as a key's name."""
        for token in self.matcher.compute_ff_tokens() if self.matcher and not self.done else ():
            self.take(token)


@dataclass(frozen=True)
class EngineRequest:
    prompt: Prompt
    new_row: Callable[[], Decoding] | None
    """None asks for the log-probabilities of `next_tokens`."""
    next_tokens: tuple[int, ...] = ()


@dataclass(frozen=True)
class Completion:
    cost: Cost
    tokens: tuple[int, ...]
    complete: bool
    scores: tuple[float, ...]

    @classmethod
    def of(
        cls, seconds: float, read: int, row: Decoding | None, scores: tuple[float, ...]
    ) -> Completion:
        tokens = tuple(row.tokens if row else ())
        cost = Cost(seconds=seconds, calls=1, prompt_tokens=read, answer_tokens=len(tokens))
        return cls(cost, tokens, row is None or row.complete, scores)


class Engine(Protocol):
    async def submit(self, request: EngineRequest) -> Completion: ...

    async def close(self) -> None: ...


def _repeats(tokens: list[int]) -> list[int]:
    """The tokens that would complete a run already written."""
    tail = tokens[1 - _NO_REPEAT :]
    return [
        tokens[index]
        for index in range(_NO_REPEAT - 1, len(tokens))
        if tokens[index - len(tail) : index] == tail
    ]

"""Seconds, calls and tokens, counted per stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from cueboard.core.records import Record


class Cost(Record):
    seconds: float = 0.0
    calls: int = 0
    prompt_tokens: int = 0
    answer_tokens: int = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(
            seconds=round(self.seconds + other.seconds, 4),
            calls=self.calls + other.calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            answer_tokens=self.answer_tokens + other.answer_tokens,
        )


class Meter:
    def __init__(self) -> None:
        self.stages: dict[str, Cost] = {}

    def add(self, stage: str, cost: Cost) -> None:
        self.stages[stage] = self.stages.get(stage, Cost()) + cost

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        finally:
            self.add(stage, Cost(seconds=time.perf_counter() - began))

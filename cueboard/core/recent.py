"""The latest results of work that is worth not doing twice."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Recent:
    def __init__(self, most: int) -> None:
        self._most, self._known = most, OrderedDict[Hashable, Any]()

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        value: T = self._known.pop(key) if key in self._known else work()
        self._known[key] = value
        if len(self._known) > self._most:
            self._known.popitem(last=False)
        return value

"""The latest results of work that is worth not doing twice."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, cast

from cachetools import LRUCache


class Recent:
    """An `LRUCache` that threads can share. The work is done outside its lock."""

    def __init__(self, most: int) -> None:
        self._known, self._lock = LRUCache[Hashable, Any](most), threading.Lock()

    def get[T](self, key: Hashable, work: Callable[[], T]) -> T:
        with self._lock, suppress(KeyError):
            return cast(T, self._known[key])
        value = work()
        with self._lock:
            self._known[key] = value
        return value

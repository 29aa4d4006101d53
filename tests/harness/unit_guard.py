"""Stops a unit test that reaches for a model, the network, the corpora or another Python."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import pytest
from huggingface_hub import constants

_FILE_EVENTS = {"open", "os.listdir", "os.scandir"}
_LOOPBACK = {None, "127.0.0.1", "::1", "localhost"}
# These could use anything unseen. Libraries start others, such as ldconfig, as they load.
_UNWATCHED = ("python", "cueboard", "sh", "bash")
_DECODER = "cueboard.media.isolation"  # it runs only what its parent sends


def _is_unwatched(program: str, arguments: object) -> bool:
    return Path(program).name.startswith(_UNWATCHED) and _DECODER not in str(arguments)


class UnitGuard:
    def __init__(self, shared: Path) -> None:
        self._reached: list[str] = []
        self._watching = False
        self._folders = tuple(
            f"{form}{os.sep}"
            for folder in (shared, Path(constants.HF_HUB_CACHE))
            for form in (folder.absolute(), folder.resolve())
        )
        sys.addaudithook(self._audit)

    @contextmanager
    def watching(self) -> Iterator[None]:
        # The speech detector's weights come with its package, and are read outside Python.
        detector = ModuleType("silero_vad")
        vars(detector)["load_silero_vad"] = lambda **_: self._refuse("the speech detector")
        with pytest.MonkeyPatch.context() as patches:
            patches.setitem(sys.modules, detector.__name__, detector)
            patches.setattr(self, "_watching", True)
            patches.setattr(self, "_reached", reached := list[str]())
            yield
        if reached:  # the code under test caught the failure, or met it on another thread
            pytest.fail(reached[0])

    def _audit(self, event: str, given: Sequence[Any]) -> None:
        if not self._watching:
            return
        if event in _FILE_EVENTS and isinstance(given[0], str | bytes | os.PathLike):
            path = os.path.abspath(os.fsdecode(given[0]))  # noqa: PTH100 (it folds "..")
            if f"{path}{os.sep}".startswith(self._folders):
                self._refuse(path)
        elif event == "socket.getaddrinfo" and given[0] not in _LOOPBACK:
            self._refuse(f"the host {given[0]}")
        elif event == "socket.connect" and isinstance(given[1], tuple):
            if given[1][0] not in _LOOPBACK:
                self._refuse(f"the host {given[1][0]}")
        elif event == "subprocess.Popen" and _is_unwatched(given[0], given[1]):
            self._refuse(f"the program {given[1]}")

    def _refuse(self, what: str) -> NoReturn:
        self._reached.append(f"A unit test reached for {what}. Mark it `integration`.")
        pytest.fail(self._reached[-1])

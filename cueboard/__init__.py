"""Emotion recognition from video, voice and words, with every claim cited."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

from cueboard.core.version import VERSION

if TYPE_CHECKING:
    from cueboard.api import *  # noqa: F403

__version__ = VERSION

_ALSO_SUBPACKAGES = ("repair", "verify")


class _Package(ModuleType):
    """Its public names load at first use, so that the program starts before any library does."""

    def __getattr__(self, name: str) -> object:
        if name.isalpha() and name not in _ALSO_SUBPACKAGES and find_spec(f"cueboard.{name}"):
            return import_module(f"cueboard.{name}")
        if name == "__all__" or not name.startswith("_"):
            public = import_module("cueboard.api")
            if name in ("__all__", *public.__all__):
                return getattr(public, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        # Importing one of these subpackages would hide the function of its name.
        if not (name in _ALSO_SUBPACKAGES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *import_module("cueboard.api").__all__]


sys.modules[__name__].__class__ = _Package

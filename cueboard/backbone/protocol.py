"""What a backbone does: write text of a given shape, and weigh options."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from PIL import Image

from cueboard.core.cost import Cost
from cueboard.core.records import Picture, Record, digest

# What chat formats use as control tokens: <image>, <|im_end|>, </s>, [INST].
_CONTROL_TOKEN = re.compile(r"(<)(?=[^\s<>]{1,40}>)|(\[)(?=/?[A-Z_]{3,20}\])")


@dataclass(frozen=True)
class Prompt:
    text: str
    start: str = ""
    """The first words of the answer. Small models continue a sentence better than they obey."""
    pictures: tuple[Picture, ...] = ()
    name: str = ""
    """For the record only; no model sees it."""

    def key(self, form: object, terms: str = "") -> str:
        """Of all that its answer depends on: `form` is what is asked for, `terms` who answers.

        Answers are stored under it, so a change here empties every user's cache.
        """
        shapes = repr([picture.shape for picture in self.pictures])
        return digest(terms, self.text, self.start, repr(form), shapes, *self.pictures)

    @property
    def seed(self) -> int:
        """For a model that is sampled. A change here changes its answers."""
        return int(digest(self.text, *self.pictures)[:7], 16)


@dataclass(frozen=True)
class Prose:
    sentences: int
    max_tokens: int


@dataclass(frozen=True)
class Json:
    schema: Mapping[str, Any]
    max_tokens: int


@dataclass(frozen=True)
class Writing:
    text: str
    """Prose includes the prompt's start."""
    cost: Cost
    fault: str | None = None
    """Set when the backbone itself can tell that the text is not a whole answer."""


@dataclass(frozen=True)
class Weighing:
    scores: tuple[float, ...]
    """A log-probability for each option, up to a constant. Empty with a fault."""
    cost: Cost
    fault: str | None = None
    text: str = ""


class Backbone(Protocol):
    """Both calls raise OutageError when the model cannot be asked."""

    name: str
    revision: str
    sees: bool

    async def write(self, prompt: Prompt, shape: Prose | Json) -> Writing: ...

    async def weigh(self, prompt: Prompt, options: Sequence[str]) -> Weighing: ...

    async def close(self) -> None: ...


CUT_OFF = "the answer was cut off"


def defuse(text: str) -> str:
    """Break up anything a tokenizer would take for a control token, so that text stays text."""
    return _CONTROL_TOKEN.sub(lambda match: f"{match[0]} ", text)


def picture_key(picture: Picture) -> str:
    return digest(str(picture.shape), picture)


def capped(picture: Picture, max_pixels: int) -> Image.Image:
    image = Image.fromarray(picture)
    shrink = (image.width * image.height / max_pixels) ** 0.5
    if shrink <= 1:
        return image
    size = (max(1, int(image.width / shrink)), max(1, int(image.height / shrink)))
    return image.resize(size, Image.Resampling.LANCZOS)


def unfenced(text: str) -> str:
    """Models that are not held to a schema tend to put their JSON in a Markdown fence."""
    return text.strip().removeprefix("```json").strip("`")


class Malformed(Record):
    role: str
    prompt: str
    fault: str
    answer: str

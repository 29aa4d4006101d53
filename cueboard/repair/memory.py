"""Remembering what a patch cannot change, so that only what depends on it runs again."""

import sqlite3
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import TypeAdapter

from cueboard import database
from cueboard.backbone.protocol import Backbone, Json, Prompt, Prose, Weighing, Writing
from cueboard.cost import Meter
from cueboard.index.encoders import Encoders
from cueboard.index.entry import Channel, Vectors
from cueboard.media.frames import Frame
from cueboard.media.observations import Box, Speech
from cueboard.media.segments import Segment, Stretch
from cueboard.media.signals import SignalReader, Signals
from cueboard.media.sound import Sound, SoundFile
from cueboard.media.source import Source
from cueboard.pipeline.assembly import Models
from cueboard.records import ModelUsed, digest

FORMAT = database.Format("answers", 1, "CREATE TABLE answers (key TEXT PRIMARY KEY, answer TEXT)")

T = TypeVar("T")
_WRITING, _WEIGHING = TypeAdapter(Writing), TypeAdapter(Weighing)
_MOST_SEGMENTS = 5_000  # at up to 270 KB of vectors each


class RememberedBackbone:
    """Answers are kept on disk by all that they depend on, so a killed repair retraces its steps.

    An answer keeps its first cost, so a run's cost is what it would be from nothing.
    """

    def __init__(self, backbone: Backbone, terms: str, store: sqlite3.Connection) -> None:
        self.name, self.revision, self.sees = backbone.name, backbone.revision, backbone.sees
        self._backbone, self._terms, self._db = backbone, terms, store

    async def write(self, prompt: Prompt, shape: Prose | Json) -> Writing:
        return await self._once(
            _WRITING, prompt, shape, lambda: self._backbone.write(prompt, shape)
        )

    async def weigh(self, prompt: Prompt, options: Sequence[str]) -> Weighing:
        asked = list(options)
        return await self._once(
            _WEIGHING, prompt, asked, lambda: self._backbone.weigh(prompt, asked)
        )

    async def close(self) -> None:
        await self._backbone.close()

    async def _once(
        self, kind: TypeAdapter[T], prompt: Prompt, form: object, ask: Callable[[], Awaitable[T]]
    ) -> T:
        shapes = repr([picture.shape for picture in prompt.pictures])
        key = digest(self._terms, prompt.text, prompt.start, repr(form), shapes, *prompt.pictures)
        query = "SELECT answer FROM answers WHERE key = ?"
        if not (row := self._db.execute(query, (key,)).fetchone()):
            answer = kind.dump_json(await ask())
            with self._db:  # of two that asked at once, both get the first one's answer
                self._db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", (key, answer))
            row = self._db.execute(query, (key,)).fetchone()
        return kind.validate_json(row[0])


class _Recent:
    def __init__(self, most: int) -> None:
        self._most, self._known = most, OrderedDict[Hashable, Any]()

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        value: T = self._known.pop(key) if key in self._known else work()
        self._known[key] = value
        if len(self._known) > self._most:
            self._known.popitem(last=False)
        return value


class RememberingReader(SignalReader):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._recent = _Recent(100 * _MOST_SEGMENTS)

    def find_speech(self, sound: Sound) -> list[Stretch]:
        find = super().find_speech
        if isinstance(sound, SoundFile):
            return find(sound)
        return self._recent.get(digest(sound), lambda: find(sound))

    def measure(self, source: Source, segment: Segment) -> tuple[Speech, ...]:
        measure = super().measure
        return self._recent.get((source.file, segment), lambda: measure(source, segment))

    def faces(self, source: Source, frame: Frame) -> list[Box]:
        find = super().faces
        return self._recent.get((source.file, frame.time), lambda: find(source, frame))

    def hear(self, source: Source, segment: Segment, meter: Meter) -> str:
        hear = super().hear
        key = (source.file, segment.start, segment.speech)
        return self._recent.get(key, lambda: hear(source, segment, meter))


class RememberingEncoders(Encoders):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._recent = _Recent(_MOST_SEGMENTS)

    def encode(self, signals: Signals, channels: Collection[Channel], description: str) -> Vectors:
        encode = super().encode
        key = (signals.source.file, signals.segment, signals.transcript, description, *channels)
        return self._recent.get(key, lambda: encode(signals, channels, description))


def remembering(models: Models, answers: sqlite3.Connection | None = None) -> Models:
    """Without `answers`, as in a Ray worker, they are kept in memory."""
    if answers is None:
        answers = sqlite3.connect(":memory:")
        answers.execute(FORMAT.tables)
    # Roles that share a model share its wrapper too, and so its measured biases.
    wrapped = {
        backbone: remembered(backbone, models.used[role], models, answers)
        for role, backbone in models.cast.items()
    }
    settings = models.settings
    return replace(
        models,
        cast={role: wrapped[backbone] for role, backbone in models.cast.items()},
        reader=RememberingReader(models.senses, settings.without, settings.speakers),
        encoders_kind=RememberingEncoders,
    )


def remembered(
    backbone: Backbone, used: ModelUsed, models: Models, answers: sqlite3.Connection
) -> Backbone:
    terms = f"{used.model_dump_json()} {models.hardware.precision} {models.settings.max_pixels}"
    return RememberedBackbone(backbone, terms, answers)

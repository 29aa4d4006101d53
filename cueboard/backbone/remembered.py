"""The answer cache: a backbone whose answers are kept by all that they depend on."""

import sqlite3
from collections.abc import Awaitable, Callable, Sequence

from pydantic import TypeAdapter

from cueboard.backbone.protocol import CUT_OFF, Backbone, Json, Prompt, Prose, Weighing, Writing
from cueboard.core.records import ModelUsed
from cueboard.formats import database

FORMAT = database.Format("answers", "CREATE TABLE answers (key TEXT PRIMARY KEY, answer TEXT)")

_WRITING, _WEIGHING = TypeAdapter(Writing), TypeAdapter(Weighing)


class RememberedBackbone:
    """With its store on disk, a job that was killed retraces its steps.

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

    async def _once[T: (Writing, Weighing)](
        self, kind: TypeAdapter[T], prompt: Prompt, form: object, ask: Callable[[], Awaitable[T]]
    ) -> T:
        key = prompt.key(form, self._terms)
        query = "SELECT answer FROM answers WHERE key = ?"
        if not (row := self._db.execute(query, (key,)).fetchone()):
            if (given := await ask()).fault not in (None, CUT_OFF):
                return given  # a server's fault, which may be mended
            answer = kind.dump_json(given)
            with self._db:  # of two that asked at once, both get the first one's answer
                self._db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", (key, answer))
            row = self._db.execute(query, (key,)).fetchone()
        return kind.validate_json(row[0])


def remembered(
    backbone: Backbone, used: ModelUsed, precision: str, max_pixels: int, store: sqlite3.Connection
) -> Backbone:
    return RememberedBackbone(backbone, f"{used.model_dump_json()} {precision} {max_pixels}", store)

"""The models behind a conversation, each opened when it is first needed."""

import sqlite3
from collections.abc import Mapping
from contextlib import AsyncExitStack

from cueboard import database
from cueboard.backbone import remembered
from cueboard.backbone.bias import Biases
from cueboard.backbone.cast import Opened, open_cast
from cueboard.backbone.protocol import Backbone
from cueboard.cost import Meter
from cueboard.hardware import find_hardware
from cueboard.pipeline.asker import Asker
from cueboard.pipeline.prompt_set import PromptSet
from cueboard.records import ModelUsed
from cueboard.settings import Role, Settings


class Talkers:
    def __init__(
        self, settings: Settings, cleanup: AsyncExitStack, answers: sqlite3.Connection | None = None
    ) -> None:
        """Answers are kept in the settings' `cache`, or else in `answers` if that is given."""
        self.settings, self.cleanup, self.prompts = settings, cleanup, PromptSet(settings.prompts)
        self.hardware = find_hardware(settings.device, settings.precision)
        self.used: dict[str, ModelUsed] = {}
        if settings.cache:
            answers = cleanup.enter_context(database.writing(settings.cache, remembered.FORMAT))
        self._answers, self._biases = answers, Biases()
        self._cast: dict[Role, Backbone] = {}
        self.opened: Opened = {}

    async def open(self, role: Role, earlier: Mapping[str, ModelUsed] | None = None) -> None:
        if role in self._cast:
            return
        cast, used = await open_cast(
            [role], self.settings, self.hardware, earlier or {}, self.cleanup, self.opened
        )
        self.used |= used
        self._cast[role] = cast[role]
        if self._answers:
            terms = used[role], self.hardware.precision, self.settings.max_pixels
            self._cast[role] = remembered.remembered(cast[role], *terms, self._answers)

    def asker(self, meter: Meter) -> Asker:
        return Asker(self._cast, self.prompts, self._biases, meter)

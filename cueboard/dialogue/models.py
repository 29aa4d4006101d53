"""The models behind a conversation, each opened when it is first needed."""

import sqlite3
from collections.abc import Mapping
from contextlib import AsyncExitStack

from cueboard.backbone import remembered
from cueboard.backbone.asker import Asker
from cueboard.backbone.bias import Biases
from cueboard.backbone.prompt_set import PromptSet
from cueboard.backbone.protocol import Backbone
from cueboard.backbone.roles import Opened, open_backbones
from cueboard.core.cost import Meter
from cueboard.core.hardware import find_hardware
from cueboard.core.records import ModelUsed
from cueboard.core.roles import Role
from cueboard.core.settings import CacheSettings
from cueboard.formats import database


class DialogueModels[Job: CacheSettings]:
    def __init__(
        self, settings: Job, cleanup: AsyncExitStack, answers: sqlite3.Connection | None = None
    ) -> None:
        """Answers are kept in the settings' `cache`, or else in `answers` if that is given."""
        self.settings, self.cleanup, self.prompts = settings, cleanup, PromptSet(settings.prompts)
        self.hardware = find_hardware(settings.device, settings.precision)
        self.used: dict[str, ModelUsed] = {}
        if settings.cache:
            answers = cleanup.enter_context(database.writing(settings.cache, remembered.FORMAT))
        self._answers, self._biases = answers, Biases()
        self._backbones: dict[str, Backbone] = {}
        self.opened: Opened = {}

    async def open(self, role: Role, earlier: Mapping[str, ModelUsed] | None = None) -> None:
        if role.name in self._backbones:
            return
        backbones, used = await open_backbones(
            [role], self.settings, self.hardware, earlier or {}, self.cleanup, self.opened
        )
        self.used |= used
        self._backbones[role.name] = backbones[role.name]
        if self._answers:
            terms = used[role.name], self.hardware.precision, self.settings.max_pixels
            self._backbones[role.name] = remembered.remembered(
                backbones[role.name], *terms, self._answers
            )

    def asker(self, meter: Meter) -> Asker:
        return Asker(self._backbones, self.prompts, self._biases, meter)

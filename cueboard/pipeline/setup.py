"""What answers rest on besides the models: the method, prompts, index and labels."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from cueboard.backbone.prompt_set import WEIGHTS, PromptSet
from cueboard.core.errors import SetupError
from cueboard.core.settings import RunSettings
from cueboard.index.contents import Contents
from cueboard.index.store import STARTER, read_index, read_index_if_any
from cueboard.index.summary import IndexSummary
from cueboard.pipeline.config import refuse_unknown
from cueboard.pipeline.methods import METHODS
from cueboard.pipeline.methods.method import Method
from cueboard.pipeline.scheme import Scheme, announce, refuse_if_obscure, understand
from cueboard.scoring.wheels import Wheels
from cueboard.sources.registry import SOURCES

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    settings: RunSettings
    prompts: PromptSet
    index: Contents | None
    wheels: Wheels | None

    @classmethod
    def read(cls, settings: RunSettings) -> Setup:
        pools_votes = METHODS[settings.method].pools_votes
        if settings.sources and not pools_votes:
            raise SetupError(f"the {settings.method} method has no votes, so it takes no `sources`")
        if settings.sources and settings.ray:
            raise SetupError("`sources` run in this process, so they cannot be used with `ray`")
        prompts = PromptSet(settings.prompts)
        roles = [source.name for source in SOURCES if source.role]
        refuse_unknown(prompts.weights.roles, roles, f"{settings.prompts}/{WEIGHTS}")
        if isinstance(settings.index, Path):
            index = read_index_if_any(settings.index)
        else:
            index = read_index(STARTER) if settings.index == "starter" and pools_votes else None
        wheels = Wheels(settings.wheels) if settings.wheels else None
        return cls(settings.of_job(RunSettings), prompts, index, wheels)

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    @property
    def summary(self) -> IndexSummary | None:
        return self.index.summary if self.index else None

    def scheme(self, *, learning: bool = False) -> Scheme:
        """While `learning`, as in a repair, labels may still lack their precedent."""
        scheme = understand(self.settings, self.summary)
        if not (learning or self.settings.sources):  # a user's source may know any label
            refuse_if_obscure(scheme, self.settings)
        announce(scheme, self.settings)
        self._warn_of_idle_index()
        return replace(scheme, vocabulary=replace(scheme.vocabulary, wheels=self.wheels))

    def _warn_of_idle_index(self) -> None:
        method, channels = self.method, self.summary.channels if self.summary else {}
        if not (method.roles or self.settings.sources or any(c.weight for c in channels.values())):
            log.warning(
                "`%s` has no reliable precedent, so every clip gets the commonest label.",
                method.name,
            )
        elif self.index and not method.channels:
            log.warning("The %s method uses no precedent, so the index is not read.", method.name)
        elif self.index and not (method.pools_votes or method.searched(self.index.summary)):
            log.warning(
                "The paper's retrieval needs descriptions or video, and this index has neither."
            )

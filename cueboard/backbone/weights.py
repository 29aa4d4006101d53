"""How much each source's vote counts: a prompt set's `weights.json`."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from cueboard.core.records import Record

PrecedentStatus = Literal["alone", "with_precedent", "with_idle_precedent"]
Weight = Annotated[float, Field(ge=0, le=100)]


class ModelWeights(Record):
    """By role. An agent adds less where precedent has already read its signal."""

    alone: dict[str, Weight] = Field(default_factory=dict)
    with_precedent: dict[str, Weight] = Field(default_factory=dict)
    with_idle_precedent: dict[str, Weight] = Field(default_factory=dict)
    """Where the index found nothing in that signal, as in an acted corpus's words."""


class Weights(Record):
    format: Literal[1]
    prior: dict[str, Weight]
    """For a model that has not been measured in that role."""
    models: dict[str, ModelWeights] = Field(default_factory=dict)
    indexes: dict[str, dict[str, Weight]] = Field(default_factory=dict)
    """By an index's hash: weights that replace its own, fitted on other recordings than its own."""
    sources: dict[str, Weight] = Field(default_factory=dict, exclude_if=lambda own: not own)
    """Those of a user's own sources, by name."""

    @property
    def roles(self) -> set[str]:
        tables = (table for own in self.models.values() for _, table in own)
        return set(self.prior).union(*tables)

    def measured(self, model: str, role: str, status: PrecedentStatus) -> float | None:
        """For want of a weight with this status, that of the nearest one before it."""
        own = self.models.get(model, ModelWeights())
        tables = [own.alone, own.with_precedent, own.with_idle_precedent]
        nearest_first = tables[get_args(PrecedentStatus).index(status) :: -1]
        return next((table[role] for table in nearest_first if role in table), None)

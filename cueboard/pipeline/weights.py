"""How much each model's vote counts: a prompt set's `weights.json`."""

from collections.abc import Collection, Mapping
from typing import Annotated, Literal

from pydantic import Field

from cueboard.pipeline.board import AgentName
from cueboard.records import Record

AGENT_BEHIND: dict[str, AgentName] = {
    "visual": "visual",
    "acoustic": "acoustic",
    "lexical": "lexical",
    "precedent:face": "visual",
    "precedent:voice": "acoustic",
    "precedent:speaker_voice": "acoustic",
    "precedent:words": "lexical",
}
Voter = Literal["visual", "acoustic", "lexical", "integrator"]
Standing = Literal["alone", "with_precedent"]
Weight = Annotated[float, Field(ge=0, le=100)]


class ModelWeights(Record):
    """An agent adds less where precedent has already read its signal."""

    alone: dict[Voter, Weight] = Field(default_factory=dict)
    with_precedent: dict[Voter, Weight] = Field(default_factory=dict)


class Weights(Record):
    format: Literal[1]
    prior: dict[Voter, Weight]
    """For a model that has not been measured in that role."""
    models: dict[str, ModelWeights] = Field(default_factory=dict)
    indexes: dict[str, dict[str, Weight]] = Field(default_factory=dict)
    """By an index's hash: weights that replace its own, fitted on other recordings than its own."""

    def measured(self, model: str, role: Voter, channels: Collection[str]) -> float | None:
        own = self.models.get(model, ModelWeights())
        table: Mapping[Voter, float] = own.alone
        if standing(role, channels) == "with_precedent":
            table = own.alone | own.with_precedent
        return table.get(role)


def standing(role: Voter, channels: Collection[str]) -> Standing:
    """`channels` are those the index has fitted, even ones that it found to carry nothing."""
    covered = {AGENT_BEHIND.get(f"precedent:{channel}") for channel in channels} - {None}
    return "with_precedent" if role in covered or (covered and role == "integrator") else "alone"

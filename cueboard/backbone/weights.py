"""How much each model's vote counts: a prompt set's `weights.json`."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from cueboard.core.records import Record
from cueboard.index.summary import IndexSummary
from cueboard.sources.board import AgentName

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
PrecedentStatus = Literal["alone", "with_precedent", "with_idle_precedent"]
Weight = Annotated[float, Field(ge=0, le=100)]

_CLIPS_THAT_SHOW_IDLENESS = 200


class ModelWeights(Record):
    """An agent adds less where precedent has already read its signal."""

    alone: dict[Voter, Weight] = Field(default_factory=dict)
    with_precedent: dict[Voter, Weight] = Field(default_factory=dict)
    with_idle_precedent: dict[Voter, Weight] = Field(default_factory=dict)
    """Where the index found nothing in that signal, as in an acted corpus's words."""


class Weights(Record):
    format: Literal[1]
    prior: dict[Voter, Weight]
    """For a model that has not been measured in that role."""
    models: dict[str, ModelWeights] = Field(default_factory=dict)
    indexes: dict[str, dict[str, Weight]] = Field(default_factory=dict)
    """By an index's hash: weights that replace its own, fitted on other recordings than its own."""

    def measured(self, model: str, role: Voter, standing: PrecedentStatus) -> float | None:
        """For want of a weight in this standing, that of the nearest one before it."""
        own = self.models.get(model, ModelWeights())
        tables = [own.alone, own.with_precedent, own.with_idle_precedent]
        nearest_first = tables[get_args(PrecedentStatus).index(standing) :: -1]
        return next((table[role] for table in nearest_first if role in table), None)


def precedent_statuses(index: IndexSummary | None) -> dict[Voter, PrecedentStatus]:
    found: dict[Voter, PrecedentStatus] = dict.fromkeys(get_args(Voter), "alone")
    for name, own in index.channels.items() if index else ():
        if name == "speaker_voice" or not (agent := AGENT_BEHIND.get(f"precedent:{name}")):
            continue
        if own.weight:
            found[agent] = found["integrator"] = "with_precedent"
        elif own.entries >= _CLIPS_THAT_SHOW_IDLENESS:
            found[agent] = "with_idle_precedent"
    return found

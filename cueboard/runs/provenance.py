"""What a run's answers depend on, and so what may not change while it gains more."""

from typing import Any

from pydantic import Field

from cueboard.backbone.weights import PrecedentStatus
from cueboard.core.records import ModelUsed, Record
from cueboard.scoring.vocabulary import Meanings, Vocabulary
from cueboard.scoring.wheels import Wheels


class Provenance(Record):
    version: str = "0.1.0"  # which named neither itself nor its rules
    """Of the cueboard that last added answers."""
    decision_rules: int = 1
    settings: dict[str, Any]
    prompts: str
    index: str | None
    standings: dict[str, PrecedentStatus]
    """Which of each model's weights applies beside that index."""
    wheels: str | None = None
    baseline: str | None = None
    """Under `speaker_baseline`, a hash of the inputs whose voices make the baselines."""
    models: dict[str, ModelUsed]
    calibrated: bool = True
    """False if some model has only the prior weights, or states its own confidence."""
    prompts_folder: str | None = None
    index_folder: str | None = None
    """None for the starter index, which moves with the package."""
    wheels_folder: str | None = None
    labels: tuple[str, ...] | None = None
    """The closed set, which may be the index's and so not among the settings."""
    meanings: Meanings = Field(default_factory=dict)

    def vocabulary(self, wheels: Wheels | None = None) -> Vocabulary:
        labels = self.labels or tuple(self.settings["labels"] or ()) or None
        wheels = wheels if self.wheels else None
        return Vocabulary(labels, wheels, self.meanings, needs_evidence=self.decision_rules > 1)

    def differences(self, other: Provenance) -> list[str]:
        found = [
            f"{key} was {old!r}, now {new!r}"
            for key in self.settings | other.settings
            if (old := self.settings.get(key)) != (new := other.settings.get(key))
        ]
        if self.decision_rules != other.decision_rules:
            found.append(f"its answers follow the decision rules of cueboard {self.version}")
        elif self.meanings != other.meanings and not found:
            found.append("the labels are understood otherwise")
        same_rules = self.decision_rules == other.decision_rules
        found += ["the prompts differ"] * (same_rules and self.prompts != other.prompts)
        found += ["the index differs"] * (self.index != other.index)
        found += ["the wheels differ"] * (self.wheels != other.wheels)
        if self.baseline and other.baseline and self.baseline != other.baseline:
            found.append("the speakers' baselines would come from other inputs")
        return found + [
            f"{role} was {was.name} at {was.revision[:8]}, now {now.name} at {now.revision[:8]}"
            for role, was in self.models.items()
            if (now := other.models.get(role)) and now != was
        ]

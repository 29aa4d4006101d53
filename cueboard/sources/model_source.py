"""A source that asks a language model, and is weighted by which model that is."""

from cueboard.backbone.weights import ModelWeights, Weights
from cueboard.core.roles import Role
from cueboard.scoring.probabilities import Probabilities, rounded
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.source import Conditions, Opinion, Source


class ModelSource(Source):
    role: Role

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.role = Role(name, sees=self.reads == "picture")

    def measured_weight(self, weights: Weights, conditions: Conditions) -> float | None:
        model, status = conditions.models[self.name], conditions.statuses[self.name]
        return weights.measured(model, self.name, status)

    def presumed_weight(self, weights: Weights) -> float:
        return weights.prior.get(self.name, 0.0)

    def keep_weight(
        self, weights: Weights, conditions: Conditions, fitted: float, alone: float
    ) -> None:
        own = weights.models.setdefault(conditions.models[self.name], ModelWeights())
        own.alone[self.name] = alone  # for runs with another index, or none
        getattr(own, conditions.statuses[self.name])[self.name] = fitted


def in_labels(
    by_option: Probabilities, vocabulary: Vocabulary, support: float, words: Probabilities
) -> Opinion:
    """A model weighs the words behind a user's labels, and those are kept as the vote's `words`."""
    if vocabulary.options == vocabulary.candidates:
        return Opinion(by_option, support, words=words)
    return Opinion(rounded(vocabulary.by_label(by_option)), support, words=by_option)

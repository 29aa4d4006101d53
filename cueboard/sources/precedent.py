"""A source that votes by the labelled clips near a segment, in one space of the index."""

from cueboard.backbone.weights import Weights
from cueboard.sources.context import Context
from cueboard.sources.source import Conditions, Opinion, Reading, Source
from cueboard.sources.wording import WORDING

RETRIEVAL = "retrieval"


class PrecedentSource(Source):
    def __init__(self, space: str) -> None:
        super().__init__(f"precedent:{space}")
        self.space = space

    @property
    def component(self) -> str:
        return RETRIEVAL

    async def vote(self, context: Context) -> Opinion | None:
        return context.retrieved.opinions.get(self.space)

    def told(self, reading: Reading) -> str:
        assert self.reads
        own, counts = WORDING[self.reads], reading.nearest
        agreeing, most = (
            counts.get(reading.label, 0),
            max(counts, key=counts.__getitem__, default=""),
        )
        tally = f"{agreeing or 'none'} of the {reading.neighbours} nearest examples"
        doubt = "; this counts for little here" * reading.doubted
        if agreeing and agreeing == counts[most]:
            return f"{own.resembles.format(reading.word)} ({tally}{doubt})"
        here, usually = reading.chances
        rival = f", and {counts[most]} are {reading.called(most)}" if most else ""
        chance = f"a chance of {here:.0%} where {usually:.0%} is usual"
        agree = "agrees" if agreeing < 2 else "agree"
        return f"{own.leans.format(reading.word)} ({chance}; {tally} {agree}{rival}{doubt})"

    def measured_weight(self, weights: Weights, conditions: Conditions) -> float:
        """The index measured its own, by cross-validation."""
        own = conditions.fitted.get(self.space, 1.0)
        return weights.indexes.get(conditions.index or "", {}).get(self.name, own)

    def keep_weight(
        self, weights: Weights, conditions: Conditions, fitted: float, alone: float
    ) -> None:
        if conditions.index:
            weights.indexes.setdefault(conditions.index, {})[self.name] = fitted

"""A run's sources with their weights, asked together."""

import logging
from collections.abc import Collection, Sequence

from cueboard.backbone.weights import Weights
from cueboard.core.concurrency import together
from cueboard.core.records import Modality
from cueboard.pipeline.prediction import Vote
from cueboard.sources.board import Board, Claim, post
from cueboard.sources.context import Context
from cueboard.sources.source import Conditions, Opinion, Source

log = logging.getLogger(__name__)


class Panel:
    def __init__(self, sources: Sequence[Source], weights: Weights, conditions: Conditions) -> None:
        self._sources, self._models = sources, conditions.models
        measured = {source: source.measured_weight(weights, conditions) for source in sources}
        self._unmeasured = [source for source, weight in measured.items() if weight is None]
        self.weights = {
            source.name: source.presumed_weight(weights) if weight is None else weight
            for source, weight in measured.items()
        }

    async def claims(self, context: Context) -> list[Claim]:
        each = await together(source.claims(context) for source in self._sources)
        return [claim for own in each for claim in own]

    async def votes(self, context: Context) -> tuple[list[Vote], Board]:
        """With the board, to which some add claims."""
        each = await together(source.vote(context) for source in self._sources)
        opinions = {source: one for source, one in zip(self._sources, each, strict=True) if one}
        board = post(context.board, (claim for one in opinions.values() for claim in one.claims))
        return [
            weighted(source.name, opinion, self.weights[source.name], source.behind(board))
            for source, opinion in opinions.items()
        ], board

    def is_calibrated(self, signals: Collection[Modality]) -> bool:
        """For the sources that have one of these signals to read. It warns if not."""
        names = [one.name for one in self._unmeasured if one.reads in (None, *signals)]
        for model in dict.fromkeys(map(self._models.get, names)):
            log.warning(
                "%s is uncalibrated (%s), so it is trusted by default and `confidence` is a guess. "
                "`cueboard calibrate` measures it on labelled clips.",
                model or "Your source",
                ", ".join(name for name in names if self._models.get(name) == model),
            )
        return not names


def weighted(
    source: str, opinion: Opinion, reliability: float, behind: Sequence[Claim] = ()
) -> Vote:
    support = round(opinion.support, 4)
    return Vote(
        source=source,
        odds=opinion.probabilities,
        weight=round(reliability * support, 4),
        support=support,
        usual=opinion.usual,
        words=opinion.words,
        claims=tuple(claim.id for claim in behind),
        neighbours=opinion.neighbours,
        nearest=opinion.nearest,
    )

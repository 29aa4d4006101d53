"""The answers a run can give, and how other people's labels map onto them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from cueboard.pipeline.board import Odds
from cueboard.scoring.correct import Judge
from cueboard.scoring.labels import normalise
from cueboard.scoring.lexicon import FAMILIES, family_of
from cueboard.scoring.wheels import Wheels

Meanings = dict[str, tuple[str, ...]]

# Set, not fitted: most real speech is calm.
EVERYDAY_PRIOR = {
    "neutral": 0.25,
    "happy": 0.17,
    "sad": 0.14,
    "angry": 0.14,
    "fearful": 0.10,
    "surprised": 0.10,
    "disgusted": 0.10,
}
_UNSEEN_SHARE = 0.25  # of the rarest option's
_LEAST_UNSEEN = 0.005


@dataclass(frozen=True)
class Vocabulary:
    closed: tuple[str, ...] | None = None
    wheels: Wheels | None = None
    meanings: Meanings = field(default_factory=dict)

    @property
    def options(self) -> tuple[str, ...]:
        """What the models choose among: the closed labels, or else the lexicon's head words."""
        return self.closed or tuple(FAMILIES)

    @property
    def judge(self) -> Judge:
        return Judge(bool(self.closed), self.wheels)

    def candidates_for(self, label: str) -> list[str]:
        """The candidates that a precedent's label counts for."""
        if label not in self._candidates:
            closed = self.closed or ()
            exact = [one for one in closed if normalise(one) == normalise(label)]
            akin = [one for one in closed if family_of(one) == family_of(label)]
            self._candidates[label] = (exact or akin) if closed else [family_of(label)]
        return self._candidates[label]

    def tally(self, shares: Mapping[str, float]) -> Odds:
        """The labels' shares, summed by candidate.

        They make 1, unless the labels never name some closed option. What falls outside the set
        can then only belong to that option, and is left over for it.
        """
        totals: Odds = defaultdict(float)
        for label, share in scaled_to_one(shares).items():
            for candidate in (candidates := self.candidates_for(label)):
                totals[candidate] += share / len(candidates)
        return dict(totals) if len(totals) < len(self.closed or ()) else scaled_to_one(totals)

    def prior(self, shares: Mapping[str, float]) -> Odds:
        """Like `tally`, but an option that the labels never name stays possible."""
        seen = self.tally(shares)
        unseen = [option for option in self.options if option not in seen]
        rarest = min((seen[option] for option in self.options if option in seen), default=0.0)
        left_over = (1 - sum(seen.values())) / max(len(unseen), 1)
        share = max(_LEAST_UNSEEN, _UNSEEN_SHARE * rarest, left_over)
        return scaled_to_one(dict.fromkeys(self.options, share) | seen)

    @cached_property
    def _candidates(self) -> dict[str, list[str]]:
        return {}


def scaled_to_one(shares: Mapping[str, float]) -> Odds:
    total = sum(shares.values())
    return {label: share / total for label, share in shares.items()} if total else {}

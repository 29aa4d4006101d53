"""The answers a run can give, and how other people's labels map onto them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from cueboard.core.labels import NEUTRAL, normalise
from cueboard.scoring.correct import Judge
from cueboard.scoring.lexicon import FAMILIES, family_of
from cueboard.scoring.meanings import OTHERS
from cueboard.scoring.probabilities import Probabilities, scaled_to_one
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
    """The words behind each label that does not speak for itself; none if it is not understood."""
    needs_evidence: bool = True
    """False for a run stored under the first decision rules, by which any label could win."""

    @property
    def candidates(self) -> tuple[str, ...]:
        """The closed labels, or else the lexicon's head words."""
        return self.closed or tuple(FAMILIES)

    @cached_property
    def options(self) -> tuple[str, ...]:
        """What the models choose among: the words behind the candidates."""
        words = (word for label in self.candidates for word in self.words_of(label))
        return tuple({normalise(word): word for word in words}.values())

    @property
    def explained(self) -> list[str] | None:
        """The closed labels, for a model that answers with their very names."""
        return list(map(self._explained, self.closed)) if self.closed else None

    @property
    def judge(self) -> Judge:
        return Judge(bool(self.closed), self.wheels)

    def words_of(self, label: str) -> tuple[str, ...]:
        return tuple(word for word in self.meanings.get(label, ()) if word != OTHERS) or (label,)

    def is_obscure(self, label: str) -> bool:
        return self.meanings.get(label) == ()

    def calm_share(self, label: str) -> float:
        """How much of what it covers is `neutral`."""
        shares = {one: EVERYDAY_PRIOR.get(one, 0.1) for one in map(family_of, self.words_of(label))}
        return scaled_to_one(shares).get(NEUTRAL, 0.0)

    def candidates_for(self, label: str) -> list[str]:
        """The candidates that a precedent's label counts for."""
        if label not in self._candidates:
            self._candidates[label] = self._closed_for(label) if self.closed else [family_of(label)]
        return self._candidates[label]

    def candidates_of(self, labels: Iterable[str]) -> set[str]:
        return {one for label in labels for one in self.candidates_for(label)}

    def by_label(self, probabilities: Probabilities) -> Probabilities:
        """From a model's over the options. A label gains nothing by covering many of them."""
        shares = {normalise(word): share for word, share in probabilities.items()}
        each = {one: [shares[normalise(w)] for w in self.words_of(one)] for one in self.candidates}
        return scaled_to_one({label: fmean(own) for label, own in each.items()})

    def tally(self, shares: Mapping[str, float]) -> Probabilities:
        """The labels' shares, summed by candidate.

        They make 1, unless the labels never name some closed option. What falls outside the set
        may then belong to that option, and is left over to lower the confidence in the others.
        """
        totals: Probabilities = defaultdict(float)
        for label, share in scaled_to_one(shares).items():
            for candidate in (candidates := self.candidates_for(label)):
                totals[candidate] += share / len(candidates)
        return dict(totals) if len(totals) < len(self.closed or ()) else scaled_to_one(totals)

    def prior(self, shares: Mapping[str, float]) -> Probabilities:
        """Like `tally`, but a candidate that the labels never name stays possible."""
        seen = self.tally(shares)
        unseen = [one for one in self.candidates if one not in seen]
        known = [seen[one] for one in self.candidates if one in seen] or [0.0]
        left_over = min((1 - sum(seen.values())) / max(len(unseen), 1), fmean(known))
        share = max(_LEAST_UNSEEN, _UNSEEN_SHARE * min(known), left_over)
        return scaled_to_one(dict.fromkeys(self.candidates, share) | seen)

    def _closed_for(self, label: str) -> list[str]:
        if named := [one for one in self.candidates if normalise(one) == normalise(label)]:
            return named
        words = self.meanings.get(label) or (label,)
        return list(dict.fromkeys(one for word in words for one in self._covering(word)))

    def _covering(self, word: str) -> list[str]:
        """The labels that have the word; else those of its family; else one for all the rest."""
        ways = [(normalise, word), (family_of, word)]
        ways += [(normalise, OTHERS)] * (family_of(word) not in FAMILIES)
        for form, wanted in ways:
            if found := [
                label
                for label in self.candidates
                if form(wanted) in map(form, self.meanings.get(label, (label,)))
            ]:
                return found
        return []

    def _explained(self, label: str) -> str:
        words = self.words_of(label)
        return label if words == (label,) else f"{label} ({' or '.join(words)})"

    @cached_property
    def _candidates(self) -> dict[str, list[str]]:
        return {}

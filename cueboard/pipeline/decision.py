"""The decision: the pooled votes become labels and a confidence."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from cueboard.pipeline.pooling import lifts, pool
from cueboard.pipeline.prediction import Vote
from cueboard.scoring.label_sets import Group, best_set, groups_of
from cueboard.scoring.lexicon import family_of
from cueboard.scoring.probabilities import Probabilities, likeliest, rounded, scaled_to_one
from cueboard.scoring.vocabulary import EVERYDAY_PRIOR, Vocabulary
from cueboard.scoring.weighing import chance_of_any
from cueboard.scoring.wheels import Groups
from cueboard.sources.context import Retrieved

_LEAN_TO_NEUTRAL = 2.0  # the factor on its prior, for a segment wholly unlike the precedent
_NEAR_ENOUGH = 0.5
_FAVOURING_LIFT, _CLEAR_LIFT = 0.1, 0.5
_MOST_LABELS, _MOST_ON_WHEELS = 3, 6
_FIRSTS_TRIED = 12
_HEAD_SHARE, _SHADE_SHARE = 0.1, 0.2  # of their family's
_MOST_SHADES = 2


@dataclass(frozen=True)
class Decision:
    labels: tuple[str, ...]
    confidence: float
    weak_evidence: bool
    votes: tuple[Vote, ...]
    prior: Probabilities
    breadth: float
    rarity_boost: float


def decide(votes: Sequence[Vote], retrieved: Retrieved, vocabulary: Vocabulary) -> Decision:
    prior = _prior(retrieved, votes, vocabulary)
    pooled = pool(votes, prior)
    labels, share = labels_for(pooled, votes, prior, retrieved, vocabulary)
    best = likeliest(pooled)
    unaided = (vote for vote in votes if not vote.usual)  # by the precedent
    told = sum(vote.weight * lifts(vote, [best])[best] for vote in unaided) >= _CLEAR_LIFT
    return Decision(
        labels=tuple(labels),
        confidence=round(chance_of_any(share, retrieved.breadth), 3),
        weak_evidence=not told and (retrieved.nearness or 0.0) < _NEAR_ENOUGH,
        votes=tuple(votes),
        prior=prior,
        breadth=retrieved.breadth,
        rarity_boost=retrieved.rarity_boost,
    )


class LabelStatistics(Protocol):
    """What the index knows of its labels. A stored answer keeps both, so it can be replayed."""

    @property
    def breadth(self) -> float: ...

    @property
    def rarity_boost(self) -> float: ...


def labels_for(
    pooled: Probabilities,
    votes: Sequence[Vote],
    prior: Probabilities,
    statistics: LabelStatistics,
    vocabulary: Vocabulary,
) -> tuple[list[str], float]:
    if vocabulary.needs_evidence:
        pooled = {label: pooled[label] for label in _evidenced(pooled, votes, vocabulary)}
    shares = pooled if vocabulary.closed else _by_word(pooled, votes)
    penalties = {label: share**statistics.rarity_boost for label, share in prior.items()}
    return choose_labels(shares, statistics.breadth, vocabulary, penalties)


def choose_labels(
    shares: Probabilities,
    breadth: float,
    vocabulary: Vocabulary,
    penalties: Probabilities | None = None,
) -> tuple[list[str], float]:
    """The label likeliest to be right, with others while they raise the expected F; and the
    share of all labels that would make the first one right. For first place, each label's
    chance is divided by its penalty."""
    judge, wheels = vocabulary.judge, vocabulary.wheels
    ranked = sorted(shares, key=lambda label: -shares[label])
    kinds: dict[str, Probabilities] = defaultdict(dict)
    for label in ranked:
        kinds[judge.class_of(label)][label] = shares[label]
    leaders = [_leader(kind, words) for kind, words in kinds.items()]
    if judge.matching == "wheels":
        chances = {
            label: sum(share for other, share in shares.items() if judge.same(label, other))
            for label in ranked[:_FIRSTS_TRIED]
        }
    else:
        chances = {label: sum(kinds[judge.class_of(label)].values()) for label in leaders}
    first = max(chances, key=lambda label: chances[label] / (penalties or {}).get(label, 1.0))

    def grouped(label: str) -> Groups:
        return wheels.groups(label) if wheels else (judge.class_of(label),)

    present, recall = _group_chances(
        [(groups_of(grouped(label)), share) for label, share in shares.items()], breadth
    )
    most = _MOST_ON_WHEELS if wheels else _MOST_LABELS
    labels, _ = best_set(
        ranked if wheels else leaders, grouped, present, recall, first=[first], most=most
    )
    if not wheels:  # on the wheels, a synonym can fall in another group and cost precision
        own = scaled_to_one(kinds[judge.class_of(first)])
        shades = [word for word, share in own.items() if word != first and share >= _SHADE_SHARE]
        labels[1:1] = shades[:_MOST_SHADES]
    return labels, chances[first]


def _evidenced(labels: Collection[str], votes: Sequence[Vote], vocabulary: Vocabulary) -> list[str]:
    """Those that may be the answer. A label that some source does not know is not lowered by it,
    and could win only because the others were. So a source that knows it must favour it."""
    heeded = [vote for vote in votes if vote.weight]
    favoured = {
        label
        for vote in heeded
        for label, lift in lifts(vote, vote.odds).items()
        if vote.weight * lift >= _FAVOURING_LIFT
    }
    understood = [label for label in labels if not vocabulary.is_obscure(label)]
    weighed = {label for label in understood if all(label in vote.odds for vote in heeded)}
    return (
        [label for label in labels if label in weighed or label in favoured]
        or [label for label in understood if any(label in vote.odds for vote in heeded)]
        or list(labels)
    )


def _prior(retrieved: Retrieved, votes: Sequence[Vote], vocabulary: Vocabulary) -> Probabilities:
    """For the options and whatever a vote lists. Far from the precedent it leans to neutral."""
    far = 0.0 if retrieved.nearness is None else 1 - retrieved.nearness
    everyday = vocabulary.prior(EVERYDAY_PRIOR)
    leaning = scaled_to_one(
        {
            label: ((1 - far + 1e-6) * share + far * everyday.get(label, 0.0))
            * (1 + (_LEAN_TO_NEUTRAL**far - 1) * vocabulary.calm_share(label))
            for label, share in retrieved.prior.items()
        }
    )
    commonest = sorted(leaning, key=lambda label: -leaning[label])[:_MOST_ON_WHEELS]
    listed = [*vocabulary.candidates, *commonest, *(one for vote in votes for one in vote.odds)]
    return rounded({label: leaning[label] for label in listed})


def _by_word(pooled: Probabilities, votes: Sequence[Vote]) -> Probabilities:
    """Each family's share, split among its words as the votes use them."""
    used: dict[str, Probabilities] = defaultdict(lambda: defaultdict(float))
    for vote in votes:
        for word, share in (vote.words or vote.odds).items():
            used[family_of(word)][word] += vote.weight * share
    return {
        word: share * part
        for family, share in pooled.items()
        for word, part in (scaled_to_one(used[family]) or {family: 1.0}).items()
    }


def _leader(kind: str, words: Probabilities) -> str:
    """The plain head word, unless the votes clearly prefer a finer one."""
    return kind if scaled_to_one(words).get(kind, 0.0) >= _HEAD_SHARE else likeliest(words)


def _group_chances(
    labels: Sequence[tuple[list[Group], float]], breadth: float
) -> tuple[dict[Group, float], dict[Group, float]]:
    """A wheel skips a clip whose labels it does not know, so only those it knows are counted."""
    shares: dict[int, Probabilities] = defaultdict(lambda: defaultdict(float))
    for groups, share in labels:
        for grouping, group in groups:
            shares[grouping][group] += share
    present, recall = {}, {}
    for grouping, own in shares.items():
        chances = {one: chance_of_any(share, breadth) for one, share in scaled_to_one(own).items()}
        for group, part in scaled_to_one(chances).items():
            present[grouping, group], recall[grouping, group] = chances[group], part
    return present, recall

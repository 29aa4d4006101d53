import asyncio
import math
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cueboard.backbone.bias import Biases, unbiased
from cueboard.backbone.prompt_set import PromptSet
from cueboard.backbone.protocol import Prompt, Weighing
from cueboard.core.cost import Cost, Meter
from cueboard.pipeline.decision import choose_labels, decide
from cueboard.pipeline.panel import weighted
from cueboard.pipeline.pooling import pool
from cueboard.pipeline.prediction import Vote
from cueboard.scoring.vocabulary import EVERYDAY_PRIOR, Vocabulary
from cueboard.scoring.wheels import Wheels
from cueboard.sources.board import Claim
from cueboard.sources.context import Context, Retrieved
from cueboard.sources.integrator import INTEGRATOR
from cueboard.sources.registry import AGENTS

OPTIONS = ("neutral", "happy", "sad", "angry")
CLOSED = Vocabulary(OPTIONS)
EVEN = dict.fromkeys(OPTIONS, 0.25)
EVERYDAY = CLOSED.prior(EVERYDAY_PRIOR)
ODDS = st.lists(st.floats(0.001, 1), min_size=4, max_size=4).map(
    lambda values: {name: value / sum(values) for name, value in zip(OPTIONS, values, strict=True)}
)
VOTES = st.lists(
    st.builds(Vote, source=st.just("s"), odds=ODDS, weight=st.floats(0, 2)), max_size=5
)


def context_of(vocabulary=CLOSED, board=(), asker=None):
    signals = SimpleNamespace(transcript="", earlier=(), face_support=1.0)
    return Context(signals, Retrieved(EVERYDAY), vocabulary, asker, None, board)


def vote_of(source, context, reliability):
    return weighted(source.name, asyncio.run(source.vote(context)), reliability)


def claim_by(agent, odds):
    citation = AGENTS[agent].cites.model_construct(turn=None)
    return Claim.model_construct(agent=agent, odds=odds, citation=citation)


def agent_vote(agent, odds, reliability):
    return vote_of(AGENTS[agent], context_of(board=[claim_by(agent, odds)]), reliability)


def sure_of(label, options=OPTIONS):
    return {option: 0.9 if option == label else 0.1 / (len(options) - 1) for option in options}


@given(VOTES, ODDS)
def test_pooling_gives_odds_that_ignore_order_and_weightless_votes(votes, odds):
    pooled = pool(votes, EVEN)
    assert sum(pooled.values()) == pytest.approx(1)
    assert list(pooled.values()) == sorted(pooled.values(), reverse=True)
    mute = Vote(source="mute", odds=odds, weight=0)
    assert pool([mute, *reversed(votes)], EVEN) == pytest.approx(pooled)


@given(VOTES, st.sampled_from(OPTIONS))
def test_a_vote_for_a_label_never_lowers_it(votes, label):
    more = [*votes, Vote(source="s", odds=sure_of(label), weight=0.5)]
    assert pool(more, EVEN)[label] >= pool(votes, EVEN)[label] - 1e-12


@given(ODDS)
def test_the_label_set_has_the_best_expected_f(odds):
    ranked = dict(sorted(odds.items(), key=lambda item: -item[1]))
    expected_f = [2 * sum(list(ranked.values())[:k]) / (k + 1) for k in (1, 2, 3)]
    assert expected_f[len(choose_labels(odds, 1, CLOSED)[0]) - 1] == pytest.approx(
        max(expected_f), abs=1e-5
    )


def test_no_evidence_leans_to_neutral():
    decision = decide([], Retrieved(EVERYDAY), Vocabulary(OPTIONS[::-1]))
    assert (decision.labels[0], decision.weak_evidence) == ("neutral", True)


def test_far_from_the_precedent_confidence_falls_and_the_answer_leans_to_neutral():
    def at(nearness):
        vote = Vote(source="voice", odds=sure_of("angry"), weight=nearness, usual=EVEN)
        return decide([vote], Retrieved(EVEN, nearness=nearness), CLOSED)

    near, middling, far = at(1), at(0.6), at(0.05)
    assert [one.labels[0] for one in (near, middling, far)] == ["angry", "angry", "neutral"]
    assert near.confidence == pytest.approx(0.9, abs=0.005)
    assert near.confidence > middling.confidence > far.confidence
    assert [one.weak_evidence for one in (near, middling, far)] == [False, False, True]


def test_clips_with_several_labels_get_larger_sets_and_confidence_to_match():
    shares = {"happy": 0.6, "sad": 0.3, "angry": 0.06, "neutral": 0.04}
    one, three = (decide([], Retrieved(shares, breadth), CLOSED) for breadth in (1, 3))
    assert (one.confidence, three.confidence) == (0.6, 0.936)
    assert three.labels == ("happy", "sad")


def test_a_favoured_rare_label_keeps_its_true_confidence():
    prior = {"neutral": 0.7, "happy": 0.1, "sad": 0.1, "angry": 0.1}
    odds = {"neutral": 0.5, "happy": 0.4, "sad": 0.05, "angry": 0.05}
    votes = (Vote(source="words", odds=odds, weight=1, usual=prior),)
    plain, boosted = (
        decide(votes, Retrieved(prior, nearness=1, rarity_boost=boost), CLOSED)
        for boost in (0, 0.5)
    )
    assert (plain.labels, boosted.labels) == (("neutral", "happy"), ("happy", "neutral"))
    assert boosted.confidence == pytest.approx(0.4, abs=0.002)


def test_on_the_wheels_neutral_leads_and_others_earn_the_score(wheels):
    shares = {"neutral": 0.9, "sad": 0.09, "angry": 0.01}
    assert choose_labels(shares, 1, Vocabulary())[0] == ["neutral"]
    assert choose_labels(shares, 1, Vocabulary(None, Wheels(wheels)))[0] == ["neutral", "sad"]


def test_blank_agents_do_not_outvote_a_clear_voice():
    votes = [
        agent_vote(agent, sure_of("neutral"), 0.5) for agent in ("visual", "acoustic", "lexical")
    ]
    votes.append(Vote(source="precedent:voice", odds=sure_of("angry"), weight=1))
    assert next(iter(pool(votes, EVERYDAY))) == "angry"


def test_a_label_the_index_lacks_is_neither_favoured_nor_ruled_out():
    voice = Vote(source="voice", odds={"neutral": 0.02, "happy": 0.49, "sad": 0.49}, weight=1)
    pooled = pool([voice], EVEN)
    assert pooled["neutral"] < pooled["angry"] < pooled["sad"]


def test_precedent_can_bring_a_label_of_its_own():
    usual = {"bored": 0.1, "neutral": 0.5}  # rarer labels make up the rest
    voice = Vote(source="voice", odds={"bored": 0.8, "neutral": 0.1}, weight=1, usual=usual)
    prior = Vocabulary().prior(usual | {f"rare {n}": 0.004 for n in range(100)})
    decision = decide([voice], Retrieved(prior, nearness=1), Vocabulary())
    assert decision.labels == ("bored",)
    assert decision.confidence == pytest.approx(0.7, abs=0.05)
    assert "rare 50" not in decision.prior


def test_a_label_without_precedent_lowers_the_confidence_and_never_wins():
    vocabulary = Vocabulary(("angry", "engaged"))

    def answer(label):
        odds, usual = vocabulary.tally(sure_of(label)), vocabulary.tally(EVEN)
        votes = (Vote(source="voice", odds=odds, weight=1, usual=usual),)
        decision = decide(votes, Retrieved(vocabulary.prior(EVEN), nearness=1), vocabulary)
        return decision.labels[0], round(decision.confidence, 1)

    assert [answer("angry"), answer("sad")] == [("angry", 1.0), ("angry", 0.1)]


def test_a_foreign_clip_does_not_inherit_a_lopsided_index():
    prior = {"angry": 0.85, "sad": 0.05, "happy": 0.05, "neutral": 0.05}
    assert decide([], Retrieved(prior, nearness=0.05), CLOSED).labels[0] == "neutral"


def test_precedent_labels_map_onto_a_closed_set():
    counts = {"angry": 2, "happy": 4, "sad": 1}
    assert Vocabulary(("Anger", "joy", "pride")).tally(counts) == pytest.approx(
        dict.fromkeys(("Anger", "joy", "pride"), 1 / 3)
    )


def test_shades_come_only_from_the_first_labels_family():
    odds = {"angry": 0.55, "sad": 0.43, "neutral": 0.01, "happy": 0.01}
    asker = SimpleNamespace(
        prompts=PromptSet(),
        probabilities=AsyncMock(return_value=odds),
        prose=AsyncMock(return_value="They seem glad, frustrated and annoyed."),
    )
    vote = vote_of(INTEGRATOR, context_of(Vocabulary(), asker=asker), 1)
    labels = decide([vote], Retrieved(Vocabulary().prior(EVEN)), Vocabulary()).labels
    assert labels == ("angry", "frustrated", "annoyed", "sad")


class Slanted:
    """Leans to the right option by `skill`, and to the first by `slant`."""

    def __init__(self, skill, slant):
        self.skill, self.slant, self.calls = skill, slant, 0

    async def weigh(self, prompt, options):
        self.calls += 1
        scores = [self.skill * (o == prompt.text) + self.slant * (o == options[0]) for o in options]
        return Weighing(tuple(scores), Cost())


def corrected(model, truth):
    async def main():
        biases, references = Biases(), [Prompt(option) for option in OPTIONS]
        bias, _ = [await biases.of(model, references, OPTIONS, Meter()) for _ in range(2)]
        return unbiased((await model.weigh(Prompt(truth), OPTIONS)).scores, bias)

    return dict(zip(OPTIONS, asyncio.run(main()), strict=True))


@pytest.mark.parametrize("truth", OPTIONS)
def test_a_model_that_always_picks_the_first_option_is_corrected(truth):
    model = Slanted(skill=1, slant=2.5)
    odds = corrected(model, truth)
    assert max(odds, key=odds.get) == truth
    assert model.calls == len(OPTIONS) + 1


def test_an_unbiased_model_is_left_as_it_is():
    assert corrected(Slanted(skill=3, slant=0), "sad")["sad"] == pytest.approx(
        math.exp(3) / (math.exp(3) + 3)
    )

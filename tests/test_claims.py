"""Splitting descriptions into claims, and testing them with the real entailment model."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cueboard import Claim, Precedent, Prediction, QuoteCitation, SpanCitation
from cueboard.sources.board import ReportedProsody
from cueboard.verify.atomic import atomic_claims
from cueboard.verify.entailment import trials_of
from tests.harness.verifier import SCORERS, labelled_claims, rejected

WORDS = "the voice is loud and , . which suggests anger with a because their eyes wide it not"


@pytest.mark.parametrize(
    ("description", "claims"),
    [
        (
            "The speaker sounds sad, with a voice that is quiet and slow, with a flat tone.",
            "The speaker sounds sad|The voice is quiet|The voice is slow|The voice has a flat tone",
        ),
        (
            'They say "Go, and stay away!" Their mouth is open, eyes wide, suggesting fear.',
            'They say "Go, and stay away!"|Their mouth is open|The eyes are wide|'
            "The eyes suggest fear",
        ),
        (
            'She says "Fine," which is a refusal. However, the voice is not loud or fast.',
            'She says "Fine,"|The words are a refusal|The voice is not loud or fast',
        ),
        (
            "In the video, he looks tense (V1, V2); his brows are low.",
            "In the video, he looks tense (V1, V2)|His brows are low",
        ),
        ("他很生气。声音很大！", "他很生气。|声音很大！"),
    ],
)
def test_a_description_splits_into_claims_that_stand_alone(description, claims):
    assert atomic_claims(description) == claims.split("|")


@given(st.lists(st.sampled_from(WORDS.split()) | st.integers(0, 99).map("w{}".format), max_size=30))
def test_no_word_of_substance_escapes_testing(words):
    description = " ".join(words).replace(" ,", ",").replace(" .", ".")
    kept = " ".join(atomic_claims(description)).casefold()
    substance = r"w\d+|loud|anger|not"
    assert set(re.findall(substance, kept)) == set(re.findall(substance, description))


@given(st.text(st.sampled_from('"“”「」(V1) ,.;-a\U000f0000\ue000') | st.characters()), st.text())
def test_any_text_can_be_tried(description, transcript):
    for trial in trials_of(answer(description), transcript):
        assert trial.claim.strip()


def test_a_cue_is_never_inferred_from_a_reading():
    (trial,) = trials_of(answer("The intonation is flat."), "")
    assert [one.text for one in trial.premises] == ["The voice is loud, high-pitched and fast."]


def answer(description, citations=("A1", "L1", "P1"), said="你给我出去！"):
    cited = {"hash": None}
    board = (
        Claim(
            id="A1",
            agent="acoustic",
            cue="the voice is loud, high-pitched and fast",
            reading="suggests anger",
            citation=SpanCitation(start=0, end=1),
            prosody=ReportedProsody(pitch_mean=300, energy=0.1, rate=5),
            **cited,
        ),
        Claim(
            id="L1",
            agent="lexical",
            cue="the speaker is telling someone to leave",
            reading="suggests sadness",
            citation=QuoteCitation(quote=said),
            **cited,
        ),
    )
    crying = {"name": "p", "description": "He is crying.", "channel": "fused", "similarity": 1}
    return Prediction(
        name="a",
        labels=("angry",),
        confidence=1,
        description=description,
        transcript=said,
        citations=citations,
        board=board,
        precedents=(Precedent(id="P1", labels=("annoyed",), **crying),),
    )


@pytest.mark.integration
def test_only_claims_that_follow_from_what_they_cite_pass():
    follows = [
        "The voice is loud.",
        "The voice suggests anger (A1).",
        "The speaker may be annoyed.",
        "The voice is not quiet.",
        "At 0.5 s the voice is fast.",
        "A1 shows a loud voice.",
        "The mean pitch is 310 Hz (A1).",
        "Precedent P1 was labelled annoyed.",
        'They say "你给我出去".',
        'The words "你给我出去！" suggest sadness.',
    ]
    does_not = [
        "The voice is quiet.",
        "The voice is not loud.",
        "The speaker is not angry.",
        "The voice suggests sadness.",  # the words' reading
        "The speaker seems angry (L1).",
        "The face suggests anger.",
        "The speaker looks sad.",
        "His wording is hostile.",
        "The speaker is far from angry.",
        "The speaker is anything but sad.",
        "Anger is unlikely.",
        "At 4 s the voice is fast.",
        "The mean pitch is 200 Hz (A1).",
        "He is crying.",  # true of the precedent only
        "The speaker may be happy.",
        'They do not say "你给我出去".',
    ]
    drafts = {claim: answer(claim) for claim in follows + does_not}
    drafts["uncited"] = answer("The voice is loud.", ["L1"])
    trials = {name: trials_of(draft, draft.transcript) for name, draft in drafts.items()}
    rates = rejected(trials | labelled_claims(), SCORERS["small"])
    assert [name for name in drafts if rates[name].hits] == [*does_not, "uncited"]
    supported = rates["labelled supported"]
    assert supported.tries >= 100
    assert supported.hits <= 0.1 * supported.tries

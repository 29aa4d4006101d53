"""A description gives the real reason, and a model's wording stays only if it follows."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import completion, exam_passed, prompt_of, yes_or_no
from support import EXAMPLE, text_rows

import cueboard
from cueboard import Claim, FrameCitation, Precedent, Prediction, QuoteCitation, SpanCitation
from cueboard.media.hearing import hear
from cueboard.pipeline.decision import decide
from cueboard.pipeline.description import describe
from cueboard.pipeline.prediction import Vote
from cueboard.pipeline.shown_precedents import with_precedents
from cueboard.scoring.probabilities import likeliest, scaled_to_one
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.context import Retrieved, Voter
from cueboard.sources.visual import VISUAL
from cueboard.verify.entailment import trials_of

LABELS = ("neutral", "happy", "sad", "angry")
CLOSED, EVEN = Vocabulary(LABELS), dict.fromkeys(LABELS, 0.25)
SAID = "Get out!"
CLAIMS = {
    "visual": {
        "id": "V1",
        "cue": "the person smiles",
        "actions": ["smiling"],
        "citation": FrameCitation(frame=0, time=1.2, box=None),
    },
    "acoustic": {
        "id": "A1",
        "cue": "the speech is fast",
        "manner": ["fast"],
        "citation": SpanCitation(start=0, end=2),
    },
    "lexical": {"id": "L1", "cue": "it is said", "citation": QuoteCitation(quote=SAID)},
}
SHARES = st.fixed_dictionaries(dict.fromkeys(LABELS, st.floats(0.01, 1))).map(scaled_to_one)
WEIGHED = st.tuples(SHARES, st.sampled_from([0, 0, 0.2, 1]))


def sure_of(label):
    return dict.fromkeys(LABELS, 0.05) | {label: 0.85}


def voter(number, label):
    known = {"name": "n", "description": "", "channel": "voice", "similarity": 1}
    return Voter(number, {label}, lambda key: Precedent(id=key, labels=(label,), **known))


def answered(agents, voice=None, prior=EVEN):
    """`agents` and `voice` give each source's probabilities and weight."""
    board = [
        Claim(agent=name, reading="", label=likeliest(odds), odds=odds, hash="", **CLAIMS[name])
        for name, (odds, _) in agents.items()
    ]
    votes = [
        Vote(source=claim.agent, odds=odds, weight=weight, claims=[claim.id])
        for claim, (odds, weight) in zip(board, agents.values(), strict=True)
    ]
    voters = {}
    if voice:
        nearest = {label: round(20 * share) for label, share in voice[0].items()}
        labels = [label for label, count in nearest.items() for _ in range(count)]
        voters["precedent:voice"] = [voter(*one) for one in enumerate(labels)]
        tally = {"neighbours": len(labels), "nearest": nearest, "usual": EVEN}
        votes.append(Vote(source="precedent:voice", odds=voice[0], weight=voice[1], **tally))
    retrieved = Retrieved(prior, nearness=1.0, voters=voters)
    decision = vars(decide(votes, retrieved, CLOSED))
    answer = Prediction(name="a", description="", transcript=SAID, board=board, **decision)
    answer = with_precedents(answer, retrieved, CLOSED)
    return answer.saying(describe(answer, SAID, CLOSED).sentences)


def test_the_reason_is_what_counted_and_the_rest_is_named_for_what_it_is():
    agents = {
        "visual": (sure_of("happy"), 0),
        "acoustic": (sure_of("angry"), 0),
        "lexical": (sure_of("sad"), 0.5),
    }
    answer = answered(agents, (sure_of("angry"), 1))
    assert [(one.text, one.cites) for one in answer.sentences] == [
        (
            "The speaker seems angry, because the voice resembles angry voices "
            "(17 of the 20 nearest examples).",
            ("P1", "P5"),
        ),
        ("Against this, the model reads “Get out!” as sad.", ("L1",)),
        ("The speech is fast.", ("A1",)),
        (
            "Around 1.2 s, the person smiles (the model took this for happy, which did not count).",
            ("V1",),
        ),
    ]
    assert [one.agrees for one in answer.precedents] == [True, False, False, False, True]


@pytest.mark.parametrize(
    ("text", "surprisal", "sure"),
    [(SAID, 0.4, True), (SAID, 1.4, False), ("Ya, " * 30, 0.1, False)],
)
def test_a_transcript_is_doubted_if_it_surprises_whisper_or_loops(text, surprisal, sure):
    forced = SimpleNamespace(surprisal=np.array([surprisal]))
    whisper = SimpleNamespace(transcribe=lambda _: text, force=lambda *_, **__: forced)
    assert hear(whisper, np.zeros(1)) == (text, sure)


def test_words_that_were_not_made_out_neither_vote_nor_are_quoted(shared, tmp_path):
    clip = shared / "data/javanese/clips/05-03-05_01.mp4"  # Whisper writes it in Korean
    (answer,) = run = cueboard.run(clip, tmp_path / "run", method="quick", without=["picture"])
    assert (answer.transcript, [vote.source for vote in answer.votes]) == ("", ["precedent:voice"])
    assert answer.unsure_words not in answer.description
    assert answer.unsure_words[:2] in cueboard.card(answer)
    assert not cueboard.verify(run).clusters


def test_the_prior_is_named_where_it_decides():
    leaning = {"neutral": 0.2, "happy": 0.2, "sad": 0.4, "angry": 0.2}
    answer = answered({"lexical": (leaning, 1)}, prior=sure_of("neutral"))
    assert answer.description == (
        "The speaker seems neutral, because that is the default and no evidence is strong enough "
        "to change it. Against this, the model reads “Get out!” as sad."
    )


def test_the_integrator_can_be_the_reason_and_makes_no_agents_reading_count():
    answer = answered({"visual": (sure_of("happy"), 0), "acoustic": (sure_of("angry"), 0)})
    whole = Vote(source="integrator", odds=sure_of("angry"), weight=1, claims=["V1", "A1"])
    answer = answer.model_copy(update={"votes": (*answer.votes, whole), "labels": ("angry",)})
    reason, *_, aside = describe(answer, SAID, CLOSED).sentences
    assert reason.text.endswith("because the model reads the evidence as a whole as angry.")
    assert (reason.cites, aside.text.endswith("did not count).")) == ((), True)


@pytest.mark.integration
def test_a_likeness_to_an_emotion_outside_the_labels_is_not_hidden(tmp_path):
    texts = ("I am terrified of this.", "Wait for it...", "so\tvery\tsad\t" * 40, "x" * 300)
    rows = text_rows(tmp_path, *texts)
    run = cueboard.run(rows, tmp_path / "run", method="quick", labels="happy,sad")
    assert "are fearful" in run.predictions[0].sentences[0].text
    assert "“Wait for it...”" in run.predictions[1].description
    assert not cueboard.verify(run).clusters


def test_a_malformed_exam_is_failed_once(server, tmp_path):
    server.script = lambda body: completion("?") if "Evidence:" in prompt_of(body) else None
    asked = []
    for count in (1, 4):
        server.requests, rows = [], text_rows(tmp_path, *(f"Line {n}." for n in range(count)))
        cueboard.run(rows, tmp_path / str(count), server=server.url, index="none")
        asked.append(len(server.prompts("Evidence:")))
    assert asked[0] == asked[1] > 0


@given(st.fixed_dictionaries(dict.fromkeys(CLAIMS, WEIGHED)), WEIGHED, SHARES)
def test_no_reason_lacks_weight_or_reads_another_emotion(agents, voice, prior):
    answer = answered(agents, voice, prior)
    first, reason = answer.labels[0], answer.sentences[0]
    counted = {key for vote in answer.votes if vote.weight for key in vote.claims}
    assert set(reason.cites) <= counted
    for one in map(answer.evidence.__getitem__, reason.cites):
        assert first == (one.label if isinstance(one, Claim) else one.labels[0])
    assert ("resembles" in reason.text) <= any(key[0] == "P" for key in reason.cites)
    assert answer.description == " ".join(one.text for one in answer.sentences)
    assert all(one.agrees == (one.labels == (first,)) for one in answer.precedents)


def test_only_sentences_that_follow_from_the_stored_votes_pass_without_a_model():
    answer = answered({"visual": (sure_of("happy"), 0), "lexical": (sure_of("angry"), 1)})

    def tested(changed):
        trials = trials_of(changed, SAID, describe(changed, SAID, CLOSED).sentences)
        return [trial.claim for trial in trials if trial.hypothesis]

    reason, *rest = answer.sentences
    added = answer.model_copy(update={"description": f"{answer.description} He weeps."})
    miscited = answer.saying([reason.model_copy(update={"cites": ("V1",)}), *rest])
    assert (tested(answer), tested(added)) == ([], ["He weeps"])
    assert "The speaker seems angry" in tested(miscited)


@pytest.mark.parametrize("strong", [True, False])
def test_only_a_strong_model_adds_an_impression(server, tmp_path, strong):
    server.script = exam_passed if strong else lambda body: None
    rows = text_rows(tmp_path, "I am furious.")
    (answer,) = cueboard.run(rows, tmp_path / "run", server=server.url, index="none")
    assert answer.board[0].impression == ("the speaker is plain" if strong else None)
    assert ("The model's impression is that the speaker is plain." in answer.description) == strong
    assert bool(server.prompts("what is the speaker doing")) == strong


@pytest.mark.integration
@pytest.mark.parametrize(
    ("draft", "revision", "verdict", "objection", "kept"),
    [
        ("The person grins.", "", "passed", None, "grins"),
        ("The person weeps.", "The person grins.", "revised", "Keep to", "grins"),
        ("The person grins with joy.", "The person weeps.", "revised", "such as joy", "smiles"),
        ('The person says "Leave".', "The person weeps.", "revised", "Nobody said", "smiles"),
    ],
)
def test_a_strong_models_sentence_is_kept_only_if_it_follows(
    server, tmp_path, monkeypatch, draft, revision, verdict, objection, kept
):
    def script(body):
        asked = prompt_of(body)
        if "follow from the notes" in asked:
            return yes_or_no("weeps" not in asked and 'Description: "Here' not in asked)
        if "Retell" in asked:
            return completion(json.dumps({"text": draft if "fluent" in asked else revision}))
        return exam_passed(body)

    async def claims(context):
        return [Claim(agent="visual", reading="", hash="", **CLAIMS["visual"])]

    server.script = script
    monkeypatch.setattr(VISUAL, "claims", claims)
    options = {"server": server.url, "index": "none", "without": ["sound", "words"]}
    (answer,) = cueboard.run(EXAMPLE, tmp_path / "run", **options)
    assert (answer.sentences[-1].text.split()[-1], answer.citations) == (f"{kept}.", ("V1",))
    assert answer.review.verdict == verdict
    assert objection in answer.review.objection if objection else not answer.review.objection

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import completion, prompt_of, schema_of
from support import write_manifest

import cueboard
from cueboard import Claim, Precedent, Prediction, QuoteCitation
from cueboard.pipeline.decision import decide
from cueboard.pipeline.prediction import Vote
from cueboard.pipeline.retrieval import Retrieved
from cueboard.pipeline.timeline import summarise
from cueboard.pipeline.vocabulary import Vocabulary
from cueboard.verify.replay import Replay

LABELS = ("happy", "sad", "angry")
CLOSED = Vocabulary(LABELS)
SOURCES = ("visual", "acoustic", "lexical", "integrator", "precedent:voice")


def vote(source, label, weight=1.0, sure=0.8):
    odds = {one: sure if one == label else (1 - sure) / 2 for one in LABELS}
    return Vote(source=source, odds=odds, weight=weight)


def decided(*votes, prior=(0.34, 0.33, 0.33), **more):
    decision = decide(votes, Retrieved(dict(zip(LABELS, prior, strict=True))), CLOSED)
    return Prediction(name="a", description="", transcript="", **vars(decision), **more)


def explained(answer, gold="sad", index=LABELS):
    finding = Replay(CLOSED, CLOSED.judge, index).explain(answer, (gold,)).finding
    return finding.defect, finding.component, finding.claim


@pytest.mark.parametrize(
    ("votes", "index", "expected"),
    [
        (
            [vote("lexical", "angry", 2), vote("visual", "sad")],
            LABELS,
            ("misled", "lexical", "lexical"),
        ),
        (
            [
                vote("precedent:voice", "angry", 2),
                vote("lexical", "angry"),
                vote("visual", "sad", 2.5),
            ],
            LABELS,
            ("misled", "retrieval", "precedent:voice"),
        ),
        (
            [vote("lexical", "angry"), vote("integrator", "angry"), vote("visual", "sad", 0)],
            LABELS,
            ("overruled_a_source", "decision", None),
        ),
        (
            [vote("lexical", "angry"), vote("visual", "angry")],
            LABELS,
            ("no_source_had_it", "none", None),
        ),
        (
            [vote("precedent:voice", "happy")],
            LABELS,
            ("no_source_had_it", "retrieval", "precedent:voice"),
        ),
        ([vote("visual", "angry", 0.001)], LABELS, ("no_source_had_it", "none", None)),
        ([vote("precedent:voice", "angry")], ["anger", "joy"], ("not_in_index", "retrieval", None)),
        ([vote("lexical", "angry")], None, ("no_source_had_it", "lexical", "lexical")),
    ],
)
def test_each_class_of_error(votes, index, expected):
    assert explained(decided(*votes), index=index) == expected


def test_the_prior_and_the_label_set_can_be_at_fault():
    swamped = decided(vote("lexical", "sad", sure=0.5), prior=(0.9, 0.05, 0.05))
    assert explained(swamped) == ("misled", "decision", "prior")
    assert explained(swamped, gold="bored") == ("not_offered", "none", None)


@given(
    st.lists(
        st.tuples(st.sampled_from(LABELS), st.floats(0, 3), st.floats(0.34, 0.99)),
        min_size=1,
        max_size=len(SOURCES),
    )
)
def test_a_source_is_said_to_mislead_just_when_the_decision_is_right_without_it(cast):
    votes = [vote(source, *own) for source, own in zip(SOURCES, cast, strict=False)]
    answer = decided(*votes)
    assert not list(Replay(CLOSED, CLOSED.judge, None).check_decision(answer))
    gold = next(label for label in LABELS[::-1] if label != answer.labels[0])
    fixers = {
        one.source
        for one in votes
        if decided(*(other for other in votes if other is not one)).labels[0] == gold
    }
    defect, _, source = explained(answer, gold)
    if fixers:
        assert (defect, source in fixers) == ("misled", True)
    else:
        assert defect != "misled" or source == "prior"


def test_a_long_recording_is_replayed_over_its_timeline():
    parts = [
        decided(vote("lexical", "angry", 2), vote("visual", "sad"), start=0, end=20),
        decided(vote("visual", "sad"), start=20, end=30),
        decided(vote("visual", "angry"), start=30, end=45),
    ]
    whole = summarise(parts, 45, None, CLOSED.judge.class_of)
    assert (whole.labels[0], explained(whole)) == ("angry", ("misled", "lexical", "lexical"))


@pytest.mark.parametrize(
    ("readings", "precedents", "expected"),
    [
        (["sad", "sad", "happy"], ["sad"], ("misled", "integrator", "integrator")),
        (["angry"], ["sad", "sad", "angry"], ("misled", "visual", "visual")),
        (["happy"], ["happy"], ("no_source_had_it", "none", None)),
    ],
)
def test_under_paper_a_count_of_the_evidence_stands_in(readings, precedents, expected):
    cited = {"cue": "", "citation": QuoteCitation(quote=""), "hash": None}
    board = [
        Claim(agent=agent, reading=f"suggests {label}", **cited)
        for agent, label in zip(SOURCES, readings, strict=False)
    ]
    found = {"id": "P1", "name": "", "description": "", "channel": "fused", "similarity": 1}
    answer = Prediction(
        name="a",
        labels=("angry",),
        confidence=1,
        description="",
        transcript="",
        board=board,
        precedents=[Precedent(labels=(label,), **found) for label in precedents],
    )
    assert explained(answer) == expected


@pytest.mark.parametrize("liar", ["lexical", "integrator"])
def test_a_scripted_role_that_misleads_is_named(server, tmp_path, liar):
    def script(body):
        prompt = prompt_of(body)
        if not (ticket := re.search(r"Ticket (\d+)", prompt)) or schema_of(body):
            return None
        role = "integrator" if "All things considered" in prompt else "lexical"
        truth, other = random.Random(int(ticket[1])).sample(LABELS, 2)
        said, sure = (other, 0.98) if role == liar else (truth, 0.6)
        return completion(
            said, top={one: sure if one == said else (1 - sure) / 2 for one in LABELS}
        )

    server.script = script
    rows = [
        {"text": f"Ticket {n}.", "labels": random.Random(n).sample(LABELS, 2)[0]} for n in range(30)
    ]
    gold = write_manifest(tmp_path / "m.csv", rows)
    run = cueboard.run(gold, tmp_path / "run", server=server.url, index="none", labels=LABELS)
    blame = cueboard.verify(run, gold)
    named = [audit.findings[-1].component for audit in run.audits() if audit.cause == "misled"]
    assert blame.wrong >= 20
    assert named == [liar] * blame.wrong

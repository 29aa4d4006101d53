import random
import re
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import completion, prompt_of, schema_of
from support import write_manifest

import cueboard
from cueboard import Claim, Precedent, Prediction, QuoteCitation
from cueboard.pipeline.decision import decide
from cueboard.pipeline.pooling import pool
from cueboard.pipeline.prediction import Vote
from cueboard.pipeline.timeline import summarise
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.context import Retrieved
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


def in_every_order(*parts, gold):
    """The blame for parts of (seconds, votes) under a flat prior, for each order of the labels."""
    found = set()
    for order in permutations(LABELS):
        vocabulary, answers, start = Vocabulary(order), [], 0
        for seconds, votes in parts:
            own = [v.model_copy(update={"odds": {n: v.odds[n] for n in order}}) for v in votes]
            decision = vars(decide(own, Retrieved(dict.fromkeys(order, 1 / 3)), vocabulary))
            place = {"start": start, "end": (start := start + seconds)}
            answers.append(Prediction(name="a", description="", transcript="", **decision, **place))
        whole = answers[0].model_copy(update={"timeline": tuple(answers) * (len(answers) > 1)})
        told = Replay(vocabulary, vocabulary.judge, LABELS).explain(whole, (gold,))
        found.add((told.cause, told.finding.claim, tuple(r.without for r in told.replays if r.tie)))
    return found


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([(5, [vote("lexical", "angry")])], ("no_source_had_it", "lexical", ("lexical",))),
        (
            [(5, [vote("lexical", "angry", 3), vote("visual", "sad"), vote("acoustic", "happy")])],
            ("overruled_a_source", "lexical", ("lexical",)),
        ),
        (
            [(5, [vote("lexical", "angry", 3), vote("visual", "angry", 0, sure=0.1)])],
            ("no_source_had_it", "lexical", ("lexical",)),
        ),
        (
            [(20, [vote("lexical", "angry")]), (5, [vote("visual", "happy")])],
            ("no_source_had_it", "lexical", ("lexical",)),
        ),
        (
            [
                (20, [vote("lexical", "angry", 3), vote("visual", "sad")]),
                (20, [vote("visual", "angry")]),
            ],
            ("overruled_a_source", "lexical", ("lexical", "visual")),
        ),
    ],
    ids=["flat prior", "two voters", "a source of two minds", "a segment", "equal times"],
)
def test_a_tie_has_no_winner_in_any_order_of_the_labels(parts, expected):
    assert in_every_order(*parts, gold="sad") == {expected}


def test_no_source_is_blamed_for_an_answer_that_was_itself_a_tie():
    undecided = [vote("lexical", "sad", sure=0.1)]
    ((cause, source, _),) = in_every_order((5, undecided), gold="sad")
    assert (cause, source) == ("no_source_had_it", None)


@given(
    st.lists(
        st.tuples(st.sampled_from(LABELS), st.floats(0, 3), st.floats(0.34, 0.99)),
        min_size=1,
        max_size=len(SOURCES),
    )
)
def test_a_source_is_said_to_mislead_just_when_the_decision_is_right_without_it(backbones):
    votes = [vote(source, *own) for source, own in zip(SOURCES, backbones, strict=False)]
    answer = decided(*votes)
    assert not list(Replay(CLOSED, CLOSED.judge, None).check_decision(answer))
    gold = next(label for label in LABELS[::-1] if label != answer.labels[0])
    fixers = set()
    for one in votes:
        rest = [other for other in votes if other is not one]
        shares = pool(rest, answer.prior)
        if shares.pop(gold) > max(shares.values()) * (1 + 1e-9):
            fixers.add(one.source)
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


@pytest.mark.integration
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

"""A user's own labels. The words in other languages are model-written."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, read_rows, text_rows, write_manifest

import cueboard
from cueboard.core.settings import RunSettings
from cueboard.index.store import STARTER, read_index
from cueboard.pipeline.decision import decide
from cueboard.pipeline.prediction import Vote
from cueboard.pipeline.scheme import understand
from cueboard.scoring.lexicon import EMOTION_WORDS, FAMILIES
from cueboard.scoring.meanings import meaning_of
from cueboard.scoring.vocabulary import EVERYDAY_PRIOR, Vocabulary
from cueboard.scoring.word_space import word_space
from cueboard.sources.context import Retrieved

QUICK = {"method": "quick", "progress": False}
ENGLISH = ["angry", "disgusted", "fearful", "happy", "neutral", "sad"]
NEGATIVE = ("sad", "angry", "fearful", "disgusted")
SAID = ("I hate you, you idiot!", "I am so happy today!", "I miss her so much.")


def vocabulary_of(labels, **options):
    settings = RunSettings(labels=labels, **options)
    return understand(settings, read_index(STARTER).summary).vocabulary


def table(path, **labels):
    return write_manifest(path, [{"name": name, "labels": own} for name, own in labels.items()])


@pytest.fixture(scope="module")
def voices(shared):
    rows = read_rows(shared / "data/crema-d/dev-240.csv")
    return [row for label in ENGLISH for row in [r for r in rows if r["labels"] == label][::10]]


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("ANG", ("angry",)),
        ("dis", ("disgusted",)),
        ("exc", ("excited",)),
        ("fru", ("frustrated",)),
        ("ntr", ("neutral",)),
        ("03_happy", ("happy",)),
        ("happy/excited", ("happy", "excited")),
        ("Neg", NEGATIVE),
        ("中性", ("neutral",)),
        ("Wut", ("angry",)),
        ("不生气", ("neutral", "happy", "sad", "fearful", "surprised", "disgusted", "other")),
        ("no emotion", ("neutral",)),
        ("non-negative", ("neutral", "happy", "surprised", "other")),
        *((obscure, None) for obscure in ("A", "con", "0", "no", "nostril", "not sure", "")),
    ],
)
def test_what_rules_make_of_a_label(label, words):
    meaning = meaning_of(label)
    assert (meaning and meaning.spelled_out()) == words


@given(st.sampled_from(sorted(EMOTION_WORDS)), st.sampled_from(["not ", "Non-", "NOT_", "no "]))
def test_a_word_and_its_denial_share_the_families_between_them(word, denial):
    vocabulary = Vocabulary(("yes", "no"), meanings={"yes": (word,)})
    vocabulary.meanings["no"] = meaning_of(denial + word).spelled_out()
    sides = [vocabulary.candidates_for(head) for head in FAMILIES]
    assert sorted(sides) == [["no"]] * 6 + [["yes"]]


@given(st.text(max_size=12) | st.text("not-_/ sad1", max_size=20))
def test_any_text_means_words_of_the_lexicon_or_nothing(label):
    meaning = meaning_of(label)
    assert meaning is None or set(meaning.spelled_out()) <= EMOTION_WORDS | {"other"}


@pytest.mark.integration
def test_the_encoder_places_what_no_rule_knows_and_leaves_other_words():
    placed = {"mânie": "angry", "tristețe": "sad", "boldogság": "happy", "פחד": "fearful"}
    others = ["table", "class b", "sarcastic", "桌子"]
    assert not any(map(meaning_of, [*placed, *others]))
    vocabulary = vocabulary_of([*placed, *others])
    assert {vocabulary.candidates_for(head)[0]: head for head in placed.values()} == placed
    assert all(map(vocabulary.is_obscure, others))
    assert word_space().meanings(["nicht wütend"])[0].negated


def test_a_broad_label_leaves_to_the_others_what_they_name():
    vocabulary = vocabulary_of("positive,negative,anger,other")
    owners = [vocabulary.candidates_for(one) for one in ("angry", "sad", "neutral", "curious")]
    assert owners == [["anger"], ["negative"], ["other"], ["other"]]


@pytest.mark.parametrize(
    ("labels", "owners"),
    [
        ("happy,unhappy", {"angry": ["unhappy"], "sad": ["unhappy"]}),
        ("satisfied,dissatisfied,sad", {"fearful": ["dissatisfied"], "sad": ["sad"]}),
        ("calm=neutral,rest=other,angry", {"neutral": ["calm"], "sad": ["rest"]}),
        ("a=angry+sad,b=sad", {"sad": ["a", "b"]}),
    ],
)
def test_a_label_is_read_beside_the_others(labels, owners):
    assert {one: vocabulary_of(labels).candidates_for(one) for one in owners} == owners


def test_an_indexs_own_spellings_count_for_the_runs_labels(voices, tmp_path):
    spelled = {"angry": "Wut", "happy": "happy", "neutral": "neu", "sad": "sad"}
    rows = [row | {"labels": spelled[row["labels"]]} for row in voices if row["labels"] in spelled]
    cueboard.build_index(write_manifest(tmp_path / "m.csv", rows), tmp_path / "index")
    angry = write_manifest(tmp_path / "angry.csv", [r for r in rows if r["labels"] == "Wut"])
    options = {"index": tmp_path / "index", "labels": "positive,negative,neutral", **QUICK}
    run = cueboard.run(angry, tmp_path / "run", **options)
    assert run.summary.provenance.vocabulary().candidates_for("wut") == ["negative"]
    told = [one.description.split(".")[0] for one in run if one.labels[0] == "negative"]
    assert sum("angry" in one for one in told) >= 2


def test_a_label_that_the_voice_does_not_know_gains_nothing_from_it(voices, tmp_path):
    others = [row for row in voices if row["labels"] in ("fearful", "disgusted", "sad")]
    labels = "frustrated,confused,engaged=excited"
    run = cueboard.run(write_manifest(tmp_path / "m.csv", others), tmp_path, labels=labels, **QUICK)
    sure = [one for one in run if one.labels[0] == "confused" and one.confidence > 0.6]
    assert {one.transcript for one in sure} <= {"I wonder what this is about."}
    alike = {
        word
        for one in run
        for word in re.findall(r"voice (?:resembles|leans towards) (\w+)", one.description)
    }
    assert "angry" in alike  # the precedent has no frustrated voice
    assert not alike & {"frustrated", "confused", "excited"}


def test_other_spellings_and_polarity_give_the_english_labels_answers(voices, tmp_path, caplog):
    rows = write_manifest(tmp_path / "m.csv", voices)

    def answers(labels):
        run = cueboard.run(rows, tmp_path / labels[0], labels=labels, **QUICK)
        return [(labels.index(one.labels[0]), one.confidence, one.description) for one in run]

    english = answers(ENGLISH)
    assert len({first for first, *_ in english}) > 4
    assert answers(["ang", "dis", "fea", "hap", "neu", "sad"]) == english
    assert answers(["愤怒", "厌恶", "恐惧", "高兴", "中性", "悲伤"]) == english
    assert "ang = angry; dis = disgusted" in caplog.text
    polarities = zip(answers(["positive", "negative", "neutral"]), voices, strict=True)
    of_negatives = [first for (first, *_), row in polarities if row["labels"] in NEGATIVE]
    assert of_negatives.count(0) == 0
    assert of_negatives.count(1) >= 0.7 * len(of_negatives)


@pytest.mark.integration
def test_a_defined_label_is_answered_stored_replayed_and_held_to(tmp_path):
    rows, out = text_rows(tmp_path, *SAID), tmp_path / "run"
    command = ["run", rows, "--out", out, "--method", "quick", "--labels"]
    done = cli(*command, "Upset = angry+sad,fine=neutral+happy")
    assert "Upset = angry + sad; fine = neutral + happy" in done.stderr
    run = cueboard.open_run(out)
    assert [one.labels[0] for one in run] == ["Upset", "fine", "Upset"]
    assert [one.description.split(",")[0].split()[-1] for one in run] == ["angry", "happy", "sad"]
    assert not [
        finding for audit in cueboard.verify(run) and run.audits() for finding in audit.findings
    ]
    gold = table(tmp_path / "g.csv", **{"rows:1": "upset", "rows:2": "fine", "rows:3": "fine"})
    assert cueboard.evaluate(run, gold).accuracy == pytest.approx(2 / 3)
    with pytest.raises(cueboard.SetupError, match="definitions was"):
        cueboard.run(rows, out, labels="Upset=angry,fine=neutral+happy", **QUICK)


def test_models_weigh_the_english_words_behind_the_labels(server, tmp_path):
    rows = text_rows(tmp_path, SAID[0])
    options = {"server": server.url, "labels": "upset=angry+sad,高兴", "index": "none"}
    (result,) = cueboard.run(rows, tmp_path / "full", **options)
    assert server.prompts("angry, sad, happy?")
    assert all(list(vote.odds) == ["upset", "高兴"] for vote in result.votes)
    cueboard.run(rows, tmp_path / "direct", method="direct", **options)
    assert server.prompts("upset (angry or sad), 高兴 (happy)")


@pytest.mark.integration
@pytest.mark.parametrize(
    ("labels", "method", "cause"),
    [
        ("frustrated,confused,engaged", "full", "not understood: engaged"),
        ("0,1,2", "direct", "not understood: 0, 1, 2"),
        ("a=angry+sdaa,b=happy", "full", "'sdaa', in the label a"),
        ("a=angry+,b=happy", "quick", "define a label as in"),
        ("calm,neutral", "quick", "no precedent for calm"),
    ],
)
def test_a_scheme_that_is_not_understood_stops_the_run_before_any_work(
    server, tmp_path, labels, method, cause
):
    with pytest.raises(cueboard.SetupError, match=f"{cause}.*upset=angry\\+sad"):
        cueboard.run(
            text_rows(tmp_path, *SAID), tmp_path, labels=labels, method=method, server=server.url
        )
    assert not server.prompts("")
    assert not (tmp_path / "predictions.jsonl").exists()


@pytest.mark.integration
def test_one_obscure_label_among_many_is_named_and_never_wins(tmp_path, caplog):
    rows = text_rows(tmp_path, "The bus leaves at six.", "That is revolting.", "I am terrified.")
    run = cueboard.run(rows, tmp_path, labels="happy,sad,angry,engaged", **QUICK)
    assert "never the answer: engaged" in caplog.text
    assert not [one for one in run if "engaged" in one.labels]


@given(st.lists(st.floats(0.001, 1), min_size=3, max_size=3), st.floats(0.01, 1))
def test_a_label_that_no_vote_knows_never_wins(shares, nearness):
    usual = dict.fromkeys(("angry", "happy", "sad"), 1 / 3)
    odds = {label: share / sum(shares) for label, share in zip(usual, shares, strict=True)}
    votes = (Vote(source="voice", odds=odds, weight=nearness, usual=usual),)
    prior = Vocabulary().prior(EVERYDAY_PRIOR)
    decision = decide(votes, Retrieved(prior, nearness=nearness), Vocabulary())
    assert set(decision.labels) <= set(usual)


def test_an_index_of_its_own_classes_answers_only_with_those(voices, server, tmp_path):
    rows = [
        row | {"labels": "Angry" if row["labels"] == "angry" else "Not Angry"} for row in voices
    ]
    cueboard.build_index(write_manifest(tmp_path / "m.csv", rows), index := tmp_path / "index")
    far = [
        {"path": path}
        for path in sorted(voices[0]["path"].parents[2].glob("librispeech/**/*.opus"))[:3]
    ]
    far = write_manifest(tmp_path / "far.csv", [*far, {"text": "The bus leaves at six."}])
    for name, options in {"quick": QUICK, "full": {"server": server.url}}.items():
        run = cueboard.run(far, tmp_path / name, index=index, **options)
        assert len(run.predictions) == 4
        assert {label for one in run for label in one.labels} <= {"angry", "not angry"}
    with pytest.raises(cueboard.SetupError, match="share no label"):
        cueboard.evaluate(run, table(tmp_path / "g.csv", **{"far:4": "frustrated"}))
    run = cueboard.run(far, tmp_path / "named", index=index, labels="anger,calm", **QUICK)
    assert run.summary.provenance.vocabulary().candidates_for("not angry") == ["calm"]


@pytest.mark.integration
@pytest.mark.parametrize(
    ("gold", "said", "accuracy"),
    [
        (("0", "1", "02"), ("0.0", "1.0", "2"), 1),
        (("happy", "sad", "angry"), ("joyous", "saddened", "infuriated"), 1),
        (("hap", "悲伤", "angry"), ("happy", "sad", "sad"), 2 / 3),
        (("happy", "excited", "excited"), ("excited", "excitement", "joyous"), 1 / 3),
        (("happy,sad", "excited", "calm"), ("excited", "happy", "calm"), 1 / 3),
    ],
)
def test_eval_matches_other_words_and_never_merges_the_golds_own(tmp_path, gold, said, accuracy):
    tables = [
        table(tmp_path / name, **dict(zip("abc", labels, strict=True)))
        for name, labels in (("said.csv", said), ("gold.csv", gold))
    ]
    assert cueboard.evaluate(*tables).accuracy == pytest.approx(accuracy)


@pytest.mark.integration
def test_an_open_run_does_not_merge_the_golds_own_labels_either(tmp_path):
    run = cueboard.run(text_rows(tmp_path, SAID[1], "What a happy day!"), tmp_path, **QUICK)
    assert [one.labels[0] for one in run] == ["happy", "happy"]
    gold = table(tmp_path / "g.csv", **{"rows:1": "happy", "rows:2": "proud"})
    assert cueboard.evaluate(run, gold).accuracy == 0.5


@pytest.mark.integration
def test_eval_says_when_gold_and_answers_share_no_label(tmp_path):
    said = table(tmp_path / "said.csv", a="happy", b="sad")
    done = cli("eval", said, "--gold", table(tmp_path / "codes.csv", a="1", b="0"))
    assert (done.returncode, done.stdout) == (2, "")
    assert "gold (0, 1) and answers (happy, sad) share no label" in done.stderr
    done = cli("eval", said, "--json", "--gold", table(tmp_path / "g.csv", a="angry", b="calm"))
    assert (json.loads(done.stdout)["accuracy"], "share no label" in done.stderr) == (0, True)
    with pytest.raises(cueboard.SetupError, match="share no label for negative, positive"):
        cueboard.evaluate(said, table(tmp_path / "poles.csv", a="positive", b="negative", c="sad"))

import json
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLE, cli, example_sound, exported, write_manifest, write_wave

import cueboard
from cueboard.core.turns import called, in_order, shortened, turn_id
from cueboard.formats.inputs import gather_clips
from cueboard.media.sound import RATE
from cueboard.sources.lexical import LEXICAL
from cueboard.sources.witness import Witness

SAID = ["Alpha opens.", "Bravo answers.", "Charlie follows.", "Delta closes."]


def talk(folder, name="talk.csv", order=range(4), **more):
    rows = [
        {"name": f"t{n}", "dialogue": "d", "turn": n, "speaker": "AB"[n % 2], "text": SAID[n]}
        | more
        for n in order
    ]
    return write_manifest(folder / name, rows)


def test_a_turn_sees_earlier_words_and_speakers_but_no_later_ones_and_no_labels(server, tmp_path):
    rows = talk(tmp_path, order=[2, 0, 3, 1], labels="goldlabel")
    run = cueboard.run(rows, tmp_path / "run", server=server.url, index="none")
    assert [one.name for one in run] == ["t2", "t0", "t3", "t1"]
    assert [(t.turn, t.speaker, t.text) for t in run["t2"].earlier] == [
        (0, "A", SAID[0]),
        (1, "B", SAID[1]),
    ]
    (vote,) = server.prompts(f'Words: "{SAID[2]}"\n\nAll things')
    assert f'Earlier, the speaker said: "{SAID[0]}"\nEarlier, B said: "{SAID[1]}"' in vote
    assert SAID[3] not in vote
    assert not server.prompts("goldlabel")
    assert not run["t0"].earlier


def test_a_claim_on_an_earlier_turn_cites_it_and_the_verifier_checks_it(server, tmp_path):
    run = cueboard.run(talk(tmp_path), tmp_path / "run", server=server.url, index="none")
    answer = run["t2"]
    (claim,) = (one for one in answer.board if one.cites_earlier_turn)
    assert exported(tmp_path / "run")[2]["board"][-1]["citation"] == {
        "quote": SAID[1],
        "turn": 1,
        "speaker": "B",
    }
    witness = Witness(answer.transcript, answer.earlier, None)
    assert not list(LEXICAL.check(claim, witness))
    for wrong in ({"turn": 0}, {"turn": 3, "quote": SAID[3]}, {"speaker": "A"}):
        moved = claim.model_copy(update={"citation": claim.citation.model_copy(update=wrong)})
        (finding,) = LEXICAL.check(moved, witness)
        assert finding.defect == "not_verbatim"


@pytest.mark.integration
@pytest.mark.parametrize("options", [["--no-context"], ["--method", "direct"]])
def test_without_context_each_turn_is_alone(server, tmp_path, options):
    out = tmp_path / "run"
    done = cli(
        "run", talk(tmp_path), "--out", out, "--server", server.url, "--index=none", *options
    )
    assert done.returncode == 0
    assert all(sum(words in prompt for words in SAID) <= 1 for prompt in server.prompts())


def test_only_a_change_to_an_earlier_turn_has_a_turn_read_again(tmp_path):
    def keys(**changes):
        rows = [
            {"name": n, "dialogue": 1, "turn": n, "speaker": "A", "text": SAID[n]} for n in range(4)
        ]
        rows[1] |= changes
        return [clip.key() for clip in gather_clips([write_manifest(tmp_path / "m.csv", rows)], 4)]

    for change in ({"text": "Other."}, {"speaker": "Z"}):
        assert [a == b for a, b in zip(keys(), keys(**change), strict=True)] == [True, *[False] * 3]


def test_repeated_turns_are_named_and_do_not_see_each_other(tmp_path, caplog):
    rows = [{"dialogue": "d", "turn": n, "text": SAID[k]} for k, n in enumerate([1, 2, 2, 3])]
    clips = gather_clips([write_manifest(tmp_path / "m.csv", rows)], None)
    assert [len(clip.earlier) for clip in clips] == [0, 1, 1, 3]
    assert "m.csv: repeated turns: turn 2 of dialogue d." in caplog.text


def test_two_manifests_share_no_dialogue(tmp_path):
    files = [
        write_manifest(tmp_path / name, [{"dialogue": 0, "turn": 0, "text": words}])
        for name, words in (("a.csv", "One."), ("b.csv", "Two."))
    ]
    assert [(c.dialogue, c.earlier) for c in gather_clips(files, None)] == [("0", ()), ("b:0", ())]


@pytest.mark.integration
def test_recordings_lend_their_heard_words_and_a_broken_one_costs_only_its_own(tmp_path):
    shutil.copyfile(EXAMPLE, tmp_path / "first.mp4")
    (tmp_path / "broken.mp4").write_bytes(b"no video")
    write_wave(tmp_path / "long.wav", np.tile(np.pad(example_sound(), (0, 13 * RATE)), 2))
    rows = [{"dialogue": 1, "path": name} for name in ("first.mp4", "broken.mp4", "long.wav")]
    manifest = write_manifest(tmp_path / "m.csv", rows)
    run = cueboard.run(manifest, tmp_path / "run", method="quick", without=["picture"])
    heard = [(1, run["first"].transcript)]
    assert run["broken"].status == "failed"
    assert len(run["long"].timeline) > 1
    for segment in run["long"].timeline:
        assert [(one.turn, one.text) for one in segment.earlier] == heard
        heard.append((segment.turn, segment.transcript))


@pytest.mark.integration
def test_an_index_learns_what_carries_over_and_cites_the_turn(tmp_path):
    moods = {"happy": "I love this, how wonderful", "angry": "I hate you, how dare you"}

    def dialogues(name, count, carried=True):
        pick, rows = random.Random(name).choice, []
        for number in range(count):
            mood = pick(list(moods))
            turn = {"dialogue": number, "speaker": f"{name}{number % 30}"}
            rows.append(turn | {"text": f"{moods[mood]}, {name}{number}!", "labels": mood})
            rows.append(turn | {"text": "Well.", "labels": mood if carried else pick(list(moods))})
        return write_manifest(tmp_path / f"{name}.csv", rows)

    assert cueboard.build_index(dialogues("train", 210), tmp_path / "index").summary.context
    dev = dialogues("dev", 20)
    options = {"method": "quick", "index": tmp_path / "index", "labels": list(moods)}
    run = cueboard.run(dev, tmp_path / "run", **options)
    alone = cueboard.run(dev, tmp_path / "alone", context=False, **options)
    assert cueboard.evaluate(run, dev).accuracy == 1 > 0.85 > cueboard.evaluate(alone, dev).accuracy
    first, second = run.predictions[:2]
    (claim,) = (one for one in second.board if one.cites_earlier_turn)
    assert (claim.citation.quote, claim.citation.turn) == (first.transcript, 1)
    assert claim.id in second.citations
    assert "not_verbatim" not in json.dumps(cueboard.verify(run).model_dump(mode="json"))
    unrelated = cueboard.build_index(dialogues("other", 210, carried=False), tmp_path / "unrelated")
    assert unrelated.summary.context is None


@pytest.mark.parametrize(
    ("cells", "order"),
    [
        (["10", "9", "1.0"], [[2], [1], [0]]),
        (["t10", "t2"], [[1], [0]]),
        (["1,000", "999"], [[1], [0]]),
        (["12:59 PM", "1:00 PM"], [[0], [1]]),
        (["59:59", "1:00:01", "1:00:01"], [[0], [1, 2]]),
        (["1.8", "1.9", "1.10"], [[0], [1], [2]]),
        (["f9a1", "c03e", "7b22"], [[0], [1], [2]]),
        (["2", "", "1", "2"], [[2], [0, 3], [1]]),
        (["1", "-1", "0.5"], [[1], [2], [0]]),
        (["", "", ""], [[0], [1], [2]]),
    ],
)
def test_turns_go_by_their_numbers(cells, order):
    assert in_order(list(map(turn_id, cells))) == order


@given(st.lists(st.text(max_size=4) | st.integers(-3, 9).map(str)))
def test_ordering_loses_no_turn(cells):
    found = [position for same in in_order(list(map(turn_id, cells))) for position in same]
    assert sorted(found) == list(range(len(cells)))


@given(st.text(), st.integers(4, 30))
def test_a_shortened_turn_is_verbatim_and_a_name_is_one_line(text, most):
    assert shortened(text, most) in text
    assert len(shortened(text, most)) <= most
    assert called(text).splitlines() == [called(text)]
    assert '"' not in called(text)

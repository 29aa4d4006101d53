"""When each word is said, and so each quotation."""

import json
from dataclasses import replace

import numpy as np
import pytest
from mock_server import MockServer, completion, schema_of
from recordings import talk
from support import EXAMPLE, example_sound, write_manifest, write_wave

import cueboard
from cueboard import QuoteCitation
from cueboard.core.hardware import find_hardware
from cueboard.core.hub import fetch
from cueboard.core.quotations import places
from cueboard.media.alignment import WordTimes, align
from cueboard.media.forcing import Forced
from cueboard.media.segments import Segment
from cueboard.media.sound import RATE
from cueboard.media.whisper import Whisper
from cueboard.sources.board import citation_text

FIRST, SECOND = "What wonderful news!", "I'm so happy today!"
BOTH = f"{FIRST} {SECOND}"
STARTS = [0.25, 1.97]  # in the example, by its loudness


def near(times):
    return pytest.approx(times, abs=0.2)


def quotes(answer, *, earlier=False):
    own = (claim.citation for claim in answer.board if claim.cites_earlier_turn == earlier)
    return [cited for cited in own if isinstance(cited, QuoteCitation)]


def starts(answer):
    return [cited.start for cited in quotes(answer)]


def scripted(places, times, surprisal):
    """Each token attends to the 0.3 s from its time."""
    frames = np.arange(300) * 0.02 - 0.04
    rows = [(time <= frames) & (frames < time + 0.3) for time in times]
    forced = Forced(places, np.float32(rows) + 1e-5, np.float32(surprisal))
    return lambda start: forced._replace(attention=forced.attention[:, round(start * 50) :])


def test_words_said_twice_are_quoted_in_order_and_whole_words_come_first():
    found = places(["No.", "No.", "no", "Maybe", "That's"], "No. I know, no. No. That’s it")
    assert list(found) == [(0, 3), (16, 19), (12, 14), None, (20, 26)]


def test_an_unspaced_script_is_timed_by_character_however_it_is_cut_into_tokens():
    # One token for two characters, and then two tokens for one.
    force = scripted([2, 3, 4, 4, 5], [0.1, 0.4, 3.0, 3.3, 3.6, 3.9], [0] * 5)
    words = align("你好。嗨！", force, Segment(0, 6, ((0.1, 0.8), (3.0, 4.2))), heard=False)
    assert [(one.text, one.place) for one in words] == [("你", 0), ("好", 1), ("嗨", 3)]
    assert [one.start for one in words] == near([0.1, 0.1, 3.0])


def test_speech_that_the_text_leaves_out_and_a_sentence_not_said_are_passed_over():
    times, segment = [0.1, 0.4, 3.0, 3.3, 4.0, 4.3, 4.6], Segment(0, 6, ((0.1, 5.0),))
    force = scripted([2, 3, 6, 7, 10, 11], times, [0, 0, 0, 0, 10, 0])
    words = align("Oh. Go. No.", force, segment, heard=False)
    assert {one.text: one.start for one in words} == near({"Oh": 0.1, "Go": 3.0})
    assert len(align("Oh. Go. No.", force, segment, heard=True)) == 3


def test_one_quotation_in_one_breath_needs_no_model():
    def span(*speech):
        return WordTimes(FIRST, speech, tuple).of(0, len(FIRST))

    assert span((0.2, 1.7)) == (0.2, 1.7)
    assert span((0.2, 6.0)) is span((0.0, 0.5), (1.0, 2.5)) is span() is None


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    twice, long = talk(folder / "twice.wav", [0, 3], 6), talk(folder / "long.wav", [2, 33], 36)
    turns = write_wave(folder / "turns.wav", np.tile(example_sound()[: 4 * RATE], 2))
    captioned = write_wave(folder / "captioned.wav", example_sound())
    captioned.with_suffix(".srt").write_text(f"1\n00:00:00,000 --> 00:00:03,600\n{BOTH}\n")
    rows = {
        "heard": {"path": EXAMPLE},
        "given": {"path": EXAMPLE, "text": BOTH},
        "capitals": {"path": EXAMPLE, "text": f"{FIRST}\nI’m so happy today!".upper()},
        "captioned": {"path": captioned},
        "after other words": {"path": EXAMPLE, "text": SECOND},
        "twice": {"path": twice, "text": f"{FIRST} {FIRST}"},
        "translated": {"path": EXAMPLE, "text": "Was für tolle Nachrichten! Ich freue mich so!"},
        "overlong": {"path": EXAMPLE, "text": "Nobody ever said <|endoftext|> this. " * 100},
        "text": {"text": BOTH},
        "long": {"path": long, "text": f"{FIRST} {FIRST}"},
        "turn 1": {"path": turns, "start": 0, "end": 1.8, "dialogue": "d", "text": FIRST},
        "turn 2": {"path": turns, "start": 3.8, "end": 7.7, "dialogue": "d", "text": BOTH},
        "turn 3": {"path": EXAMPLE, "dialogue": "d", "text": BOTH},
    }
    manifest = write_manifest(folder / "m.csv", [{"name": k, **row} for k, row in rows.items()])
    with MockServer() as server:
        return cueboard.run(manifest, folder / "run", server=server.url, index="none")


@pytest.mark.integration
def test_a_quotation_starts_at_its_first_word(run):
    for name in ("heard", "given", "capitals", "captioned"):
        assert starts(run[name]) == near(STARTS), name
    assert [cited.end for cited in quotes(run["given"])] == near([1.6, 3.45])
    assert starts(run["after other words"]) == near(STARTS[1:])
    assert starts(run["twice"]) == near([0.25, 3.25])
    assert [starts(one) for one in run["long"].timeline] == [near([2.25]), near([33.25])]
    assert starts(run["turn 2"]) == near(
        [len(example_sound()[: 4 * RATE]) / RATE + t for t in STARTS]
    )
    assert citation_text(quotes(run["given"])[1]).startswith(f'"{SECOND}" at 1.9')


@pytest.mark.integration
def test_words_that_are_not_said_have_no_times(run):
    for name in ("translated", "overlong", "text"):
        assert set(starts(run[name])) == {None}, name


@pytest.mark.integration
def test_an_earlier_turn_has_times_only_in_the_same_recording(run):
    answers = run["long"].timeline[1], run["turn 2"], run["turn 3"]
    *same, other = (quotes(one, earlier=True)[0].start for one in answers)
    assert (same, other) == (near([2.25, 0.25]), None)


@pytest.mark.integration
def test_true_times_are_not_faulted(run):
    cueboard.verify(run)
    found = (one for audit in cueboard.open_run(run.folder).audits() for one in audit.findings)
    assert not [one for one in found if one.component == "lexical"]


@pytest.mark.integration
def test_the_papers_verbatim_quotations_are_timed(server, tmp_path):
    said = [{"quote": one, "cue": "glad", "emotion": "joy"} for one in ("I'm so", "Hooray")]

    def script(body):
        quoting = "QuotedClaim" in json.dumps(schema_of(body))
        return completion(json.dumps({"claims": said})) if quoting else None

    server.script = script
    (answer,) = cueboard.run(EXAMPLE, tmp_path, server=server.url, method="paper", index="none")
    assert starts(answer) == [near(STARTS[1]), None]


@pytest.mark.integration
def test_a_users_source_cites_the_words_with_their_time(tmp_path):
    class Reader:
        name = "reader"

        def vote(self, segment):
            return {"happy": 0.9} if segment.transcript else None

    (answer,) = cueboard.run(EXAMPLE, tmp_path, method="quick", sources=[Reader()])
    (cited,) = (claim.citation for claim in answer.board if claim.agent == "reader")
    assert [cited.start, cited.end] == near([0.25, 3.45])


@pytest.mark.integration
@pytest.mark.parametrize("checkpoint", [{}, {"alignment_heads": None}, {"positions": 71}])
def test_any_checkpoint_follows_a_text_and_encodes_no_speech_twice(checkpoint):
    whisper, sound = Whisper(fetch("openai/whisper-base"), find_hardware("cpu")), example_sound()[:]
    whisper._forcing, passes = replace(whisper._forcing, **checkpoint), []
    whisper._model.model.encoder.conv1.register_forward_hook(lambda *_: passes.append(1))
    text, segment = whisper.transcribe(sound), Segment(0, 3.6, ((0.1, 3.5),))
    words = align(text, lambda _: whisper.force(sound, text, transcribed=True), segment, heard=True)
    assert [one.start for one in words if one.text in ("What", "I'm")] == near(STARTS)
    assert len(passes) == 1

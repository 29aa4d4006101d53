import asyncio
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import completion, has_pictures, prompt_of, schema_of
from PIL import Image
from support import EXAMPLE, ROOT, cli
from test_track import weighing

import cueboard
from cueboard.backbone.nli import NliScorer
from cueboard.core.hardware import find_hardware
from cueboard.core.hub import fetch
from cueboard.dialogue.reply.blocks import of_markdown, of_plain
from cueboard.dialogue.reply.documents import read_documents
from cueboard.dialogue.reply.passages import passages_of
from cueboard.dialogue.reply.question import Question
from cueboard.dialogue.reply.support import claim_in, source_of

NOTICES = ROOT / "tests/dialogue/notices"
MEMBERS = ["joy", "sadness", "fear", "anger", "disgust"]


def council(choices, drafts=None):
    """Each member's words name it and the message. `drafts` are by a word of their prompts."""

    def script(body):
        prompt = prompt_of(body)
        member = re.search(r"You are (\w+):", prompt)
        if not schema_of(body):
            return weighing(body, *([choices[member[1].lower()]] if "…" not in prompt else []))
        start = re.search(r"that begin: (.*)$", prompt)[1]
        if member:
            number = prompt.count("User: ")
            return completion(json.dumps({"text": f"{start} {member[1]}-view-{number}."}))
        for word, draft in (drafts or {}).items():
            if word in prompt:
                return completion(json.dumps({"text": f"{start} {draft}"}))
        return None

    return script


FOR_FEAR = dict.fromkeys(MEMBERS, "fear") | {"fear": "joy"}


@pytest.mark.integration
def test_four_rounds_and_a_vote_lead_to_the_winners_synthesis(server, tmp_path):
    server.script, server.delay = council(FOR_FEAR), 0.05
    done = cli(
        "reply", "I lost my job.", "--json", "--server", server.url, "--log", tmp_path / "log"
    )
    reply = json.loads(done.stdout)
    assert (reply["answer"], reply["declined"], reply["sources"]) == ("plain.", False, [])
    assert [list(one) for one in reply["rounds"]] == [MEMBERS] * 4
    assert {one["voter"]: one["choice"] for one in reply["votes"]} == FOR_FEAR
    assert reply["votes"][0]["reason"] == "I vote for Fear because Joy-view-1."
    assert not any("-view-" in one for one in server.prompts("Answer the user's last message"))
    assert all(one.count("-view-") == 5 for one in server.prompts("what they overlook"))
    (synthesis,) = server.prompts("You are the assistant")
    assert re.findall(r"(\w+)-view", synthesis) == ["Fear"]
    assert server.most_in_flight >= 5
    assert json.loads((tmp_path / "log").read_text())["reply"] == reply


def test_a_tie_is_blended(server):
    server.script = council(
        dict(zip(MEMBERS, ["fear", "fear", "joy", "joy", "anger"], strict=True))
    )
    assert cueboard.reply("Hello.", server=server.url).winners == ("joy", "fear")
    (synthesis,) = server.prompts("blend the advice")
    assert re.findall(r"(\w+)-view", synthesis) == ["Joy", "Fear"]


@pytest.mark.integration
def test_a_chat_shows_its_rounds_remembers_and_outlives_a_bad_message(server):
    server.script = council(FOR_FEAR)
    typed = "My dog is Biscuit.\n\nmissing.wav\nHe is old.\nHis name?\n/quit\nUnread.\n"
    done = cli("reply", "--server", server.url, input=typed)
    assert done.returncode == 1
    assert "missing.wav: no such recording" in done.stderr
    assert done.stdout.count("Round 3") == done.stdout.count("The winner is fear.") == 3
    assert "Biscuit" in server.prompts("You are the assistant")[-1]
    assert not server.prompts("Unread")
    (own,) = (
        one
        for one in server.prompts("You are Anger")
        if "His name" in one and "Answer the user" in one
    )
    assert re.findall(r"\w+-view-\d", own) == ["Anger-view-1", "Anger-view-2"]


def test_a_reply_that_copies_the_last_is_written_again_without_it(server):
    server.script = council(
        FOR_FEAR, {"Assistant: ": "Same.", "Second": "Other.", "First": "Same."}
    )
    with cueboard.Chat(server=server.url, debate_rounds=1) as chat:
        assert [chat.send(one).answer for one in ("First.", "Second.")] == ["Same.", "Other."]


def test_a_long_chat_keeps_a_summary(server):
    with cueboard.Chat(server=server.url, debate_rounds=1) as chat:
        for number in range(8):
            chat.send(f"Message {number}. " + "More words. " * 50)
        with pytest.raises(cueboard.CueboardError, match="over the limit of 5,000"):
            chat.send("x" * 5001)
    assert server.prompts("You are the assistant")[-1].startswith("Earlier: ")
    assert max(map(len, server.prompts())) < 4000


@pytest.mark.integration
def test_a_recording_and_a_picture_reach_the_council_as_words(server, tmp_path):
    Image.new("RGB", (64, 64)).save(picture := tmp_path / "a.png")
    cueboard.reply(EXAMPLE, pictures=[picture], server=server.url, debate_rounds=1)
    (synthesis,) = server.prompts("You are the assistant")
    for told in ("The picture shows plain.", "sounds happy", "wonderful news"):
        assert told in synthesis
    assert sum(map(has_pictures, server.requests)) == 1


@pytest.mark.integration
def test_documents_reach_only_the_synthesis_and_nothing_unsupported_is_shown(server, tmp_path):
    (config := tmp_path / "c.toml").write_text("passages = 10")
    drafts = {
        "serves that concern": "Tarpaulins cost nine pounds.",
        "get a tarpaulin": "You can get a tarpaulin at the fire station.",
        "airport": "The airport is open.",
    }
    server.script, log = council(FOR_FEAR, drafts), tmp_path / "log.jsonl"
    typed = "Where can I get a tarpaulin?\nIs the airport open?\n"
    done = cli(
        "reply",
        "--docs",
        NOTICES,
        "--config",
        config,
        "--json",
        "--server",
        server.url,
        "--log",
        log,
        input=typed,
    )
    answered, declined = map(json.loads, done.stdout.splitlines())
    quote = "Tarpaulins are handed out at the fire station, two to a house."
    assert answered["answer"] == f"STORM WARNING: NORTH COAST: {quote}"
    assert (answered["declined"], len(answered["votes"])) == (False, 5)
    assert answered["sources"] == [{"file": "storm.txt", "quote": quote}]
    assert (declined["declined"], declined["sources"]) == (True, [])
    for unchecked in ("-view-", "nine pounds", "airport is open"):
        assert unchecked not in done.stdout + done.stderr
        assert unchecked in log.read_text()
    assert not any("fire station" in one for one in server.prompts("You are "))
    assert "Fear-view-1" in server.prompts("serves that concern")[0]


@pytest.mark.integration
def test_a_follow_up_is_retrieved_against_the_conversation(server):
    server.script = council(FOR_FEAR, {"roof": "Go to the Drill Hall."})
    with cueboard.Chat(NOTICES, server=server.url, passages=1, debate_rounds=1) as chat:
        chat.send("My roof is damaged. Where do I go?")
        chat.send("And where is that?")
    assert '- "If your roof' in server.prompts('Question: "And where is that?"')[-1]


@pytest.mark.integration
def test_a_draft_points_only_at_a_passage_that_supports_it():
    scorer = NliScorer(fetch("cross-encoder/nli-deberta-v3-small"), find_hardware())
    text = "Updates are on 98.4 FM.\nResidents below the bridge must leave by 18:00."
    passages = list(passages_of(of_plain(text)))

    def source(draft):
        return asyncio.run(source_of(claim_in(draft), passages, scorer))

    assert source("Yes, residents must leave by 18:00, so hurry.") == passages[1]
    for wrong in ("Residents must leave by 19:00.", "The water is safe to drink.", "Yes.", "No"):
        assert source(wrong) is None


@pytest.mark.integration
def test_the_documents_own_words_are_shown_under_their_heading(server, tmp_path):
    zones = (
        "## Zone A\nGo to North Street.\n## Zone B\nStay indoors.\n## Zone C\nGo to North Street."
    )
    (tmp_path / "zones.md").write_text(zones)
    server.script = council(
        FOR_FEAR, {"that concern": "They do not say.", "Zone": "Go to North Road."}
    )
    reply = cueboard.reply("I am in Zone C. Where do I go?", docs=tmp_path, server=server.url)
    assert reply.answer.startswith("Zone C: Go to North Street.")
    assert server.prompts('- "Zone B: Stay indoors."')


@pytest.mark.parametrize(
    ("message", "text", "fits"),
    [
        ("I am stuck. When will it reopen?", "The road is closed.", False),
        ("When will it reopen?", "It is closed until Monday.", True),
        ("How many can I get?", "Masks are handed out from 09:00.", False),
        ("How many can I get?", "At most twelve to a house.", True),
        ("What is its phone number?", "It is at 4 Oak Road.", False),
        ("Where is it?", "It is in Oak Road.", True),
    ],
)
def test_an_answer_is_of_the_kind_asked_for(message, text, fits):
    assert Question.of(message).could_be_answered_by(text) == fits


@pytest.mark.parametrize(
    ("cut", "text", "expected"),
    [
        (of_markdown, "Do not:\n\n- use *candles*\n- drive", "Do not: use candles|Do not: drive"),
        (
            of_markdown,
            "# T\n## Never\n### Indoors\n1. Light a fire.",
            "T / Never / Indoors: Light a fire.",
        ),
        (
            of_markdown,
            "Hi.\n\n**Never**\n- swim\n  - alone",
            "Hi.|Never|Never: swim|Never: swim alone",
        ),
        (
            of_markdown,
            "Avoid the following.\n- ice",
            "Avoid the following.|Avoid the following. ice",
        ),
        (
            of_markdown,
            "~~Old. Use Oak.~~ Use [Elm](http://x). <!-- A. B. --><del>C.</del>",
            "Use Elm.",
        ),
        (of_markdown, "<div>Do not<br>enter 10<sup>2</sup>.</div>", "Do not enter 10^2."),
        (of_markdown, "## Closed\n|hall|pets|\n|-|-|\n|Oak|no|", "Closed: Hall: Oak; pets: no."),
        (of_markdown, "> Do not use Rte. 9.\n> Walk.", "Do not use Rte. 9. Walk."),
        (of_markdown, "|-|\n|-|\n|  |", ""),
        (of_plain, "Shelter at Oak Hall", "Shelter at Oak Hall"),
        (of_plain, "Give no\nIodine.\nWalk.\nOnly by day.", "Give no Iodine.|Walk. Only by day."),
        (
            of_plain,
            "Do not:\n\n* drive\n\n* swim\n\nWalk.\n\nRun.",
            "Do not: drive|Do not: swim|Walk.|Run.",
        ),
        (of_plain, "FLOOD\nIs it safe?\n\nNo.", "FLOOD: Is it safe?|FLOOD: Is it safe? No."),
    ],
)
def test_a_passage_keeps_what_it_must_be_read_with(cut, text, expected):
    shown = (f"{p.heading}: {p.whole}".removeprefix(": ") for p in passages_of(cut(text)))
    assert "|".join(dict.fromkeys(shown)) == expected


def test_a_long_paragraph_or_lead_is_not_copied_into_every_passage():
    text = "word " * 2000 + ":\n" + "- item\n" * 500 + "\n" + "It rains.\n" * 500
    passages = list(passages_of(of_plain(text)))
    assert max(len(one.whole) for one in passages) < 2100
    assert passages[-1].quote == "It rains.\nIt rains."


@given(
    st.lists(
        st.sampled_from([*"\n\n\n  |-#*>:.`", "Oak", "do not", "1.", "It", "\n|-|\n"]), max_size=40
    )
)
def test_every_quotation_is_verbatim(pieces):
    text = "".join(pieces)
    for cut in (of_plain, of_markdown):
        assert all(one.quote in text and one.text for one in passages_of(cut(text)))


def write_pdf(path, line):
    stream = f"BT /F1 12 Tf 50 700 Td ({line}) Tj ET"
    font = "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R{font}>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
    ]
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\nstartxref\n0\n%%EOF")


def test_an_unreadable_document_is_named_and_an_empty_folder_refused(tmp_path, caplog):
    with pytest.raises(cueboard.SetupError, match="holds no readable"):
        cueboard.reply("Hello?", docs=tmp_path)
    write_pdf(tmp_path / "good.PDF", "Boil the water.")
    write_pdf(tmp_path / "scan.pdf", "")
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 nothing")
    (tmp_path / "notes.docx").write_bytes(b"PK")
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/wide.txt").write_text("Stay in.\r\nShut the door.", encoding="utf-16")
    assert [(one.file, one.page, one.quote) for one in read_documents(tmp_path)] == [
        ("good.PDF", 1, "Boil the water."),
        ("sub/wide.txt", None, "Stay in."),
        ("sub/wide.txt", None, "Shut the door."),
    ]
    for name in ("scan.pdf", "broken.pdf", "notes.docx"):
        assert name in caplog.text


def test_a_log_is_never_added_to_another_file(server, tmp_path):
    (other := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(cueboard.SetupError, match="is not a log"):
        cueboard.reply("Hello.", log=other, server=server.url)
    assert other.read_text() == "mine"
    (torn := tmp_path / "log").write_text('{"format":1,"message":{"te')
    cueboard.reply("Hello.", log=torn, server=server.url, debate_rounds=1)
    assert json.loads(torn.read_text().splitlines()[1])["message"]["text"] == "Hello."

"""The served backbone, against a mock that misbehaves as real servers do."""

import itertools
import json
import math
import time

import pytest
from mock_server import MockServer, completion, exam_passed, obliging, prompt_of, schema_of
from support import exported, text_rows

import cueboard
from cueboard.backbone.served import _option_scores


def run(server, folder, *texts, **options):
    rows = text_rows(folder, *(texts or ["We won!"]))
    return cueboard.run(rows, folder / "run", server=server.url, progress=False, **options)


@pytest.mark.parametrize(
    "fault", [(429, "slow down"), (500, "oops"), (408, ""), (503, ""), (200, "<html>")]
)
def test_a_passing_fault_is_retried(server, tmp_path, fault):
    attempts = itertools.count()
    server.script = lambda body: fault if next(attempts) < 3 else None
    (result,) = run(server, tmp_path, method="direct")
    assert (result.status, result.labels, len(server.requests)) == ("ok", ("glad",), 4)


def test_retry_after_is_honoured(server, tmp_path):
    times = []

    def script(body):
        times.append(time.monotonic())
        return (429, "", {"Retry-After": "0.4"}) if len(times) == 1 else None

    server.script = script
    run(server, tmp_path, method="direct")
    assert times[1] - times[0] >= 0.4


def test_an_outage_leaves_only_its_clips_to_be_retried(server, tmp_path):
    server.script = lambda body: (500, "down") if "second" in prompt_of(body) else None
    first = run(server, tmp_path, "first", "second", method="direct", retries=1)
    assert [result.status for result in first] == ["ok", "failed"]
    assert "HTTP 500" in first.failures[0].error
    server.script, server.requests = lambda body: None, []
    assert run(server, tmp_path, "first", "second", method="direct").summary.ok == 2
    assert len(server.prompts("second")) == len(server.requests) == 1


def test_a_dead_server_is_not_asked_about_every_clip(server, tmp_path):
    server.script = lambda body: (503, "")
    result = run(server, tmp_path, *map(str, range(200)), method="direct", retries=0)
    assert (result.summary.failed, len(exported(tmp_path / "run"))) == (200, 200)
    assert len(server.requests) < 30


def test_a_stalled_server_times_out(server, tmp_path):
    server.delay = 1.0
    (result,) = run(server, tmp_path, method="direct", timeout=0.2, retries=1)
    assert "no answer in 0.2 s" in result.error
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (completion('{"description": "She is', "length"), "cut off"),
        (completion("Sure! The speaker is happy."), "does not fit its schema"),
        (completion('{"description": "x", "labels": [], "confidence": 1}'), "labels"),
        (completion('{"description": "x", "labels": ["sad"], "confidence": 80}'), "confidence"),
        (completion(None), "does not fit its schema"),
    ],
)
def test_a_malformed_answer_is_recorded_and_gives_no_label(server, tmp_path, reply, fault):
    server.script = lambda body: reply
    result = run(server, tmp_path, method="direct")
    (line,) = exported(tmp_path / "run")
    assert (line["status"], "labels" in line, result.summary.malformed) == ("failed", False, 1)
    assert fault in line["malformed"][0]["fault"]
    assert line["malformed"][0]["answer"] == (reply[1]["choices"][0]["message"]["content"] or "")


def test_a_label_outside_the_closed_set_is_malformed(server, tmp_path):
    answer = json.dumps({"description": "x", "labels": ["bored"], "confidence": 1})
    server.script = lambda body: completion(answer)
    (result,) = run(server, tmp_path, method="direct", labels="Joy,Anger")
    assert result.status == "failed"
    assert schema_of(server.requests[0])["properties"]["labels"]["items"]["enum"] == [
        "Joy",
        "Anger",
    ]


@pytest.mark.integration
def test_full_records_prose_that_ignores_the_schema(server, tmp_path):
    server.script = lambda body: completion("As an AI...") if schema_of(body) else None
    (result,) = run(server, tmp_path)
    assert (result.status, result.malformed[-1].fault) == (
        "ok",
        "the server ignored the schema",
    )


@pytest.mark.integration
@pytest.mark.parametrize("refuses", [False, True])
def test_without_logprobs_options_are_sampled(server, tmp_path, refuses):
    server.script = lambda body: (
        (400, "logprobs are not supported")
        if refuses and body.get("logprobs")
        else obliging(body, logprobs=False)
    )
    (result,) = run(server, tmp_path, "I am furious.")
    assert result.labels[0] == "angry"
    seeds = [
        body["seed"] for body in server.requests if "seed" in body and "furious" in prompt_of(body)
    ]
    assert len(set(seeds)) >= 5


@pytest.mark.parametrize(
    ("options", "top", "best"),
    [
        ("angry,sad", {" a": 0.6, " sad": 0.2, " angry": 0.05}, "sad"),
        ("angry,sad", {" an": 0.6, " sad": 0.2}, "sad"),
        ("angry,sad", {" ang": 0.6, " sad": 0.2}, "angry"),
        ("a,b", {" A": 0.6, " b": 0.2}, "a"),
        ("a bit sad,glad", {" a": 0.6, " glad": 0.2}, "a bit sad"),
        ("高兴,生气", {"生": 0.6, "高兴": 0.2}, "生气"),
        ("злой,добрый", {" зл": 0.6, " добр": 0.2}, "злой"),
        # These say too little, so answers are sampled.
        ("sorrowful,glad", {" so": 0.6, " glad": 0.2}, None),
        ("高兴,愤怒", {"\ufffd": 0.6, "高兴": 0.2}, None),
    ],
)
def test_a_first_token_counts_only_for_an_option_that_it_tells(options, top, best):
    options = options.split(",")
    scores = _option_scores([(token, math.log(p)) for token, p in top.items()], options)
    assert (options[scores.index(max(scores))] if scores else None) == best


def test_parameters_a_server_calls_unsupported_are_left_out(server, tmp_path):
    def script(body):
        sent = body.keys() & {"max_tokens", "temperature"}
        return (400, f"Unsupported parameter: '{min(sent)}'.") if sent else None

    server.script = script
    assert run(server, tmp_path, method="direct").summary.ok == 1
    assert "max_completion_tokens" in server.requests[-1]


@pytest.mark.parametrize("status", [400, 402])
def test_a_server_that_refuses_everything_stops_the_run_and_binds_no_one(server, tmp_path, status):
    server.script = lambda body: (status, "no")
    with pytest.raises(cueboard.SetupError, match=f"HTTP {status}"):
        run(server, tmp_path, *map(str, range(200)), method="direct")
    assert len(server.requests) < 30
    server.script, server.models = lambda body: None, ["another"]
    assert run(server, tmp_path, method="cot").summary.ok == 1


@pytest.mark.integration
def test_an_answer_is_started_only_for_llama_cpp_and_only_while_it_accepts(server, tmp_path):
    def started():
        return [body["messages"][1]["content"] for body in server.requests if body["messages"][1:]]

    run(server, tmp_path)
    assert started() == []
    server.owner = "llamacpp"
    refusal = (400, "Assistant response prefill is incompatible with enable_thinking.")
    server.script = lambda body: refusal if body["messages"][1:] else None
    assert run(server, tmp_path, "I am furious.")["rows:1"].labels == ("angry",)
    assert "The speaker sounds" in started()


@pytest.mark.integration
@pytest.mark.parametrize("echoes", [False, True])
def test_llama_cpp_continues_prose_that_may_hold_a_quotation(server, tmp_path, echoes):
    def script(body):
        if body["messages"][1:] and not body.get("logprobs"):
            return completion(
                body["messages"][1]["content"] * echoes + ' "We won!" It is cl', "length"
            )
        asked = {"messages": [{"content": "won. one of: happy, neutral, yes"}]}
        return exam_passed(body) or obliging(body | asked)

    server.owner, server.script = "llamacpp", script
    (result,) = run(server, tmp_path)
    assert result.board[0].impression == 'the speaker is "We won!"'


def test_a_refused_request_fails_its_clip_without_retries(server, tmp_path):
    server.script = lambda body: (400, "context too long") if "second" in prompt_of(body) else None
    result = run(server, tmp_path, "first", "second", method="direct")
    assert "context too long" in result["rows:2"].error
    assert (result.summary.ok, len(server.requests)) == (1, 2)


@pytest.mark.integration
def test_requests_overlap_up_to_the_limit(server, tmp_path):
    server.delay = 0.02
    run(server, tmp_path, *"abcdef", concurrency=3)
    assert server.most_in_flight == 3


def test_the_key_is_sent_and_never_stored(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CUEBOARD_API_KEY", "sk-secret")
    server.script = lambda body: (500, "bad sk-secret") if "second" in prompt_of(body) else None
    run(server, tmp_path, "first", "second", method="direct", retries=0)
    assert set(server.keys) == {"Bearer sk-secret"}
    assert not [f for f in (tmp_path / "run").iterdir() if b"sk-secret" in f.read_bytes()]


@pytest.mark.integration
def test_each_role_has_its_model_and_a_key_stays_with_its_server(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CUEBOARD_API_KEY", "sk-secret")
    server.models = ["eyes", "words"]
    with MockServer() as other:
        roles = {"critic": {"server": other.url}}
        result = run(
            server, tmp_path, model="eyes", text_model="words", roles=roles, method="paper"
        )
    used = result.summary.provenance.models
    assert {role: model.name for role, model in used.items() if model.server} == {
        "visual": "eyes",
        "acoustic": "words",
        "lexical": "words",
        "integrator": "words",
        "critic": "scripted",
    }
    assert set(other.keys) == {None}


def test_nothing_goes_to_a_proxy_or_follows_a_redirect(server, tmp_path, monkeypatch):
    with MockServer() as other:
        monkeypatch.setenv("HTTP_PROXY", other.url)
        monkeypatch.setenv("NO_PROXY", "")
        server.script = lambda body: (307, "", {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(cueboard.SetupError, match="307"):
            run(server, tmp_path, method="direct")
    assert (len(server.requests), other.requests) == (1, [])


@pytest.mark.integration
def test_a_wrong_key_or_model_stops_the_run(server, tmp_path):
    server.script = lambda body: (404, "no such model")
    with pytest.raises(cueboard.SetupError, match="lists scripted"):
        run(server, tmp_path, model="absent")
    server.script = lambda body: (401, "")
    with pytest.raises(cueboard.SetupError, match="CUEBOARD_API_KEY"):
        run(server, tmp_path)

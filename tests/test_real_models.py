"""A few clips on the real CPU default models."""

import logging

import pytest
from support import EXAMPLE, assert_cited, text_rows, write_manifest

import cueboard
from cueboard.backbone.defaults import defaults_for
from cueboard.core.hub import fetch

pytestmark = pytest.mark.integration

SMALL = {"model": defaults_for(0).backbone, "transcriber": defaults_for(0).transcriber}
TEXT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_example_is_heard_seen_and_cited(tmp_path):
    (result,) = cueboard.run(EXAMPLE, tmp_path, **SMALL)
    assert_cited(result)
    assert {claim.agent for claim in result.board} == {"visual", "acoustic", "lexical"}
    assert "happy today" in result.transcript
    assert (result.labels[0], result.malformed) == ("happy", ())
    assert "happy" in result.description
    assert not any(claim.impression for claim in result.board)  # the model is not strong


@pytest.mark.slow
def test_with_the_exam_waived_it_adds_impressions_and_rewords(tmp_path, monkeypatch):
    async def is_strong(self, role):
        return True

    monkeypatch.setattr("cueboard.backbone.asker.Asker.is_strong", is_strong)
    (result,) = cueboard.run(EXAMPLE, tmp_path, **SMALL)
    print(cueboard.card(result), result.review)
    assert_cited(result)
    assert any(claim.impression for claim in result.board)
    assert result.review.verdict in ("passed", "revised")


@pytest.mark.parametrize("method", ["paper", "direct", "cot"])
def test_the_other_methods_finish(tmp_path, method):
    rows = text_rows(tmp_path, "I am so happy today!")
    (result,) = cueboard.run(rows, tmp_path / "run", method=method, labels="happy,sad", **SMALL)
    assert result.status == "ok"
    assert set(result.labels) <= {"happy", "sad"}


def test_a_text_model_takes_the_roles_that_need_no_eyes(tmp_path):
    rows = text_rows(tmp_path, "I am so happy today!")
    run = cueboard.run(rows, tmp_path / "run", text_model=TEXT_MODEL, **SMALL)
    models = run.summary.provenance.models
    assert (models["visual"].name, models["critic"].name) == (SMALL["model"], TEXT_MODEL)
    assert run["rows:1"].labels[0] == "happy"
    with pytest.raises(cueboard.SetupError, match="--text-model"):
        cueboard.run(EXAMPLE, tmp_path / "blind", model=TEXT_MODEL)


def test_a_model_is_named_with_its_size_before_it_downloads(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with caplog.at_level(logging.INFO, "cueboard"):
        for _ in range(2):
            assert fetch("facebook/dinov2-small").folder.is_relative_to(tmp_path)
    said = [record.message for record in caplog.records if record.name == "cueboard.core.hub"]
    assert said == ["Downloading facebook/dinov2-small (0.09 GB)"]


@pytest.mark.slow
def test_a_conversation_is_tracked_and_answered(tmp_path):
    """On the smaller model, so only the form is checked here."""
    model = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
    turns = [{"speaker": "A", "text": "We won the final!"}, {"speaker": "B", "text": "What a day."}]
    tracked = cueboard.track(write_manifest(tmp_path / "m.csv", turns), tmp_path / "t", model=model)
    _, state = tracked
    assert (state.trigger.quote, len(state.appraisals)) == ("We won the final!", 4)
    assert sum(state.odds.values()) == pytest.approx(1, abs=0.001)
    reply = cueboard.reply("I lost my keys.", model=model, debate_rounds=1)
    assert len(reply.votes) == 5
    assert reply.winners and reply.answer

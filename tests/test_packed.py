"""The CPU engine, against a plain pass of transformers through the real small models."""

import asyncio
import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from cueboard.backbone import packed
from cueboard.backbone.defaults import defaults_for
from cueboard.backbone.local import LocalBackbone
from cueboard.backbone.protocol import Json, Prompt, Prose
from cueboard.core.errors import ClipError, OutageError
from cueboard.core.hardware import find_hardware
from cueboard.core.hub import fetch
from cueboard.pipeline.methods.forms import Verdict
from cueboard.sources.reference_faces import reference_faces
from tests.harness.plain_backbone import PlainBackbone

pytestmark = pytest.mark.integration

OPTIONS = ["sad", "happy", "angry"]
NOTES = "Notes on a recording that was made in a large and quiet room on a Tuesday. " * 2
PROMPTS = [
    Prompt(f"{NOTES}{said} How do they feel?", "They feel")
    for said in ("I won!", "I won the cup!", "She died.", "So " * 60 + "unfair!", "")
]


def local(name, precision="float32"):
    return LocalBackbone(fetch(name), find_hardware("cpu", precision), 512 * 512)


def ask(jobs):
    async def main():
        return await asyncio.gather(*jobs, return_exceptions=True)

    return asyncio.run(main())


@pytest.fixture(scope="module")
def models():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    return local(name), PlainBackbone(name, torch.float32)


@pytest.fixture
def ours(models):
    models[0]._replies.clear()
    models[0]._engine._recent.clear()
    return models[0]


@pytest.fixture
def passes(ours, monkeypatch):
    """The number of tokens in each."""
    sizes, logits = [], ours._engine._pass.logits

    def counting(parts, wanted):
        sizes.append(sum(len(part.embeddings) for part in parts))
        return logits(parts, wanted)

    monkeypatch.setattr(ours._engine._pass, "logits", counting)
    return sizes


@pytest.mark.parametrize("tokens_a_pass", [384, 16])
def test_mixed_requests_get_a_plain_loops_answers(ours, models, monkeypatch, tokens_a_pass):
    monkeypatch.setattr(packed, "_TOKENS_A_PASS", tokens_a_pass)

    def answers(model):
        written = [model.write(one, Prose(1, 3 + n)) for n, one in enumerate(PROMPTS)]
        found = ask([*written, *(model.weigh(one, OPTIONS) for one in PROMPTS)])
        return [one.text for one in found[:5]], np.array([one.scores for one in found[5:]])

    (texts, scores), (true_texts, true_scores) = answers(ours), answers(models[1])
    assert texts == true_texts
    assert scores == pytest.approx(true_scores, abs=2e-3)
    assert np.ptp(true_scores, axis=0).min() > 0.5


def test_what_prompts_have_in_common_is_read_once(ours, passes):
    answers = ask([ours.weigh(one, OPTIONS) for one in PROMPTS[:3]])
    read = sum(passes)
    assert read < sum(one.cost.prompt_tokens for one in answers) / 2
    assert ask([ours.weigh(PROMPTS[0], OPTIONS)])[0].scores == answers[0].scores
    assert sum(passes) == read


def test_what_a_schema_fixes_takes_no_pass(ours, passes):
    schema = {"const": {"the verdict on this description": "pass"}}
    (answer,) = ask([ours.write(Prompt("Well?"), Json(schema, 40))])
    assert (json.loads(answer.text), len(passes)) == (schema["const"], 1)
    (answer,) = ask([ours.write(Prompt("Well?"), Json(Verdict.model_json_schema(), 200))])
    assert Verdict.model_validate_json(answer.text)
    assert len(passes) <= answer.cost.answer_tokens


def test_a_fault_costs_only_the_requests_that_meet_it(ours, monkeypatch):
    good, bad = ask([ours.write(Prompt(text), Prose(1, 2)) for text in ("hi", "x y " * 9000)])
    assert (good.cost.calls, type(bad)) == (1, ClipError)
    logits = ours._engine._pass.logits

    def cramped(parts, wanted):
        return logits(parts, wanted) if len(parts) == 1 else torch.empty(1 << 50)

    with monkeypatch.context() as patch:
        patch.setattr(ours._engine._pass, "logits", cramped)
        written = ask([ours.write(Prompt(text), Prose(1, 2)) for text in ("Go", "Why?", "No")])
        assert [one.cost.calls for one in written] == [1] * 3
        patch.setattr(ours._engine._pass, "logits", lambda *_: torch.empty(1 << 50))
        assert isinstance(ask([ours.weigh(PROMPTS[0], OPTIONS)])[0], OutageError)
    assert len(ask([ours.weigh(PROMPTS[0], OPTIONS)])[0].scores) == 3


def test_two_pictures_never_share_a_cache_and_the_fast_kernels_agree():
    name, asked = defaults_for(0).backbone, Prompt("How does this face feel?", "It looks")
    prompts = [replace(asked, pictures=(face,)) for face, _ in reference_faces()[1:3]]
    prompts.append(replace(prompts[0], text="What does it show?"))
    true, exact, fast = (
        np.array([one.scores for one in ask([model.weigh(one, OPTIONS) for one in prompts])])
        for model in (PlainBackbone(name, torch.float32), local(name), local(name, "auto"))
    )
    assert exact == pytest.approx(true, abs=5e-3)
    assert fast == pytest.approx(true, abs=0.35)
    assert np.abs(true[0] - true[1]).max() > 1

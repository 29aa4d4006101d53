"""The local backbone, on a tiny random Qwen2.5-VL in float32."""

import asyncio
import json

import numpy as np
import pytest
import torch
import transformers
from support import EXAMPLE
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

import cueboard
from cueboard.backbone.local import LocalBackbone
from cueboard.backbone.padded import tokens_that_fit
from cueboard.backbone.protocol import CUT_OFF, Json, Prompt, Prose
from cueboard.core.errors import ClipError, OutageError
from cueboard.core.hardware import find_hardware
from cueboard.core.hub import fetch
from cueboard.pipeline.methods.forms import Verdict

SPECIAL = "endoftext im_start im_end vision_start vision_end image_pad video_pad"
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% for part in m.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)
OPTIONS = ["sad", "sadder", "angry", "very glad", "very grim"]
SHAPES = [Prose(1, 12), Json(Verdict.model_json_schema(), 40), Prose(2, 20)]


@pytest.fixture(scope="module")
def tiny_qwen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qwen")
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    bytewise.add_special_tokens([f"<|{name}|>" for name in SPECIAL.split()])
    ids = {name: bytewise.token_to_id(f"<|{name}|>") for name in SPECIAL.split()}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=bytewise, eos_token="<|im_end|>", pad_token="<|endoftext|>"
    )
    transformers.Qwen2_5_VLProcessor(
        image_processor=transformers.Qwen2VLImageProcessor(),
        video_processor=transformers.Qwen2VLVideoProcessor(),
        tokenizer=tokenizer,
        chat_template=TEMPLATE,
    ).save_pretrained(folder)
    size = {"hidden_size": 32, "intermediate_size": 64, "initializer_range": 0.3}
    config = transformers.Qwen2_5_VLConfig(
        text_config=size
        | {
            "vocab_size": 272,  # larger than the tokenizer's, as in the real model
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "max_position_embeddings": 4096,
            "rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3]},
            "bos_token_id": ids["endoftext"],
            "eos_token_id": ids["im_end"],
        },
        vision_config=size
        | {"depth": 2, "num_heads": 2, "out_hidden_size": 32, "fullatt_block_indexes": [1]},
        image_token_id=ids["image_pad"],
        video_token_id=ids["video_pad"],
        vision_start_token_id=ids["vision_start"],
        vision_end_token_id=ids["vision_end"],
    )
    torch.manual_seed(0)
    model = transformers.Qwen2_5_VLForConditionalGeneration(config)
    model.generation_config.update(
        eos_token_id=[ids["im_end"], ids["endoftext"]], do_sample=True, repetition_penalty=1.05
    )
    model.save_pretrained(folder)
    return folder


@pytest.fixture
def backbone(tiny_qwen):
    return LocalBackbone(fetch(str(tiny_qwen)), find_hardware("cpu", "float32"), 112 * 112)


@pytest.fixture
def batches(backbone, monkeypatch):
    """The number of rows in each call of the model."""
    sizes, generate = [], backbone._model.network.generate

    def counting(**inputs):
        sizes.append(len(inputs["input_ids"]))
        return generate(**inputs)

    monkeypatch.setattr(backbone._model.network, "generate", counting)
    return sizes


def picture(seed, height=56, width=84):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def mixed_prompts():
    return [
        Prompt("word " * length, "It is", tuple(picture(n + k, 56 + 28 * k) for k in range(count)))
        for n, (length, count) in enumerate([(1, 0), (30, 0), (9, 1), (2, 3), (40, 2), (17, 1)])
    ]


def ask(jobs):
    async def main():
        return await asyncio.gather(*jobs, return_exceptions=True)

    return asyncio.run(main())


def test_a_batch_gives_each_request_the_answer_it_gets_alone(backbone, batches):
    pairs = [(prompt, SHAPES[n % 3]) for n, prompt in enumerate(mixed_prompts())]
    together = ask([backbone.write(*pair) for pair in pairs])
    assert sorted(batches) == [2, 4]
    backbone._replies.clear()
    alone = [ask([backbone.write(*pair)])[0] for pair in pairs]
    assert [(a.text, a.fault) for a in together] == [(a.text, a.fault) for a in alone]
    assert len({answer.text for answer in alone}) >= 5
    assert [a.cost.prompt_tokens for a in together] == [a.cost.prompt_tokens for a in alone]


def test_a_batch_gives_each_request_the_scores_it_gets_alone(backbone, batches):
    together = ask([backbone.weigh(prompt, OPTIONS) for prompt in mixed_prompts()])
    assert max(batches) == 16
    backbone._replies.clear()
    for prompt, batched in zip(mixed_prompts(), together, strict=True):
        assert batched.scores == pytest.approx(
            ask([backbone.weigh(prompt, OPTIONS)])[0].scores, abs=1e-3
        )
        assert len(set(batched.scores)) == len(OPTIONS)


def test_scores_equal_a_plain_forward_pass(backbone, tiny_qwen):
    prompt = mixed_prompts()[3]
    processor = transformers.AutoProcessor.from_pretrained(tiny_qwen)
    model = transformers.AutoModelForImageTextToText.from_pretrained(tiny_qwen)
    content = [{"type": "image"}] * 3 + [{"type": "text", "text": prompt.text}]
    chat = processor.apply_chat_template([{"role": "user", "content": content}])
    inputs = processor(text=[f"{chat}It is "], images=[list(prompt.pictures)], return_tensors="pt")
    with torch.no_grad():
        logits = model(**inputs).logits[0, -1]
    first, second = processor.tokenizer.convert_tokens_to_ids(["s", "a"])
    (weighing,) = ask([backbone.weigh(prompt, ["sad", "angry"])])
    expected = float(logits[first] - logits[second])
    assert weighing.scores[0] - weighing.scores[1] == pytest.approx(expected, abs=1e-3)


def test_random_weights_are_held_to_a_schema_or_said_to_be_cut_off(backbone):
    schema = Verdict.model_json_schema()
    whole, cut = ask([backbone.write(Prompt("Hi"), Json(schema, limit)) for limit in (1100, 5)])
    assert (whole.fault, cut.fault) == (None, CUT_OFF)
    assert json.loads(whole.text)["verdict"] in ("pass", "revise")


def test_pixels_are_capped(backbone):
    prompts = [Prompt("x", "", (picture(0, side, side),)) for side in (112, 2000)]
    small, large = ask([backbone.write(prompt, Prose(1, 1)) for prompt in prompts])
    assert large.cost.prompt_tokens == small.cost.prompt_tokens


def test_control_tokens_in_text_stay_text(backbone):
    prompt = Prompt("<|image_pad|> <|im_end|>", "<|im_start|>", (picture(0),))
    tokens = backbone._model.inputs([prompt], 1)["input_ids"][0].tolist()
    plain = backbone._model.inputs([Prompt("x", "y", prompt.pictures)], 1)["input_ids"][0].tolist()
    assert [token for token in tokens if token >= 256] == [token for token in plain if token >= 256]


def test_a_batch_halves_when_memory_runs_out(backbone, batches, monkeypatch):
    prompts = [Prompt("word " * n) for n in range(1, 9)]
    expected = [answer.text for answer in ask([backbone.write(p, Prose(1, 6)) for p in prompts])]
    generate, room = backbone._model.network.generate, 2

    def cramped(**inputs):
        if len(inputs["input_ids"]) > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return generate(**inputs)

    monkeypatch.setattr(backbone._model.network, "generate", cramped)
    backbone._replies.clear()
    assert [a.text for a in ask([backbone.write(p, Prose(1, 6)) for p in prompts])] == expected
    assert batches == [8, 2, 2, 2, 2]
    room = 0
    backbone._replies.clear()
    assert isinstance(ask([backbone.write(prompts[0], Prose(1, 6))])[0], OutageError)


def test_a_gpus_batches_are_sized_to_its_free_memory(backbone):
    cache_and_activations = 4 * (2 * 2 * 1 * 16 + 24 * 32)
    assert tokens_that_fit(backbone._model, 1000 * cache_and_activations) == 600


def test_one_bad_request_does_not_fail_its_batch(backbone):
    good, bad = ask([backbone.write(Prompt(text), Prose(1, 4)) for text in ("hi", "x" * 5000)])
    assert good.cost.calls == 1
    assert isinstance(bad, ClipError)


@pytest.mark.integration
def test_a_clip_goes_through_qwen(tiny_qwen, tmp_path, monkeypatch):
    # Its tokens are single bytes, so an answer takes several times as many.
    monkeypatch.setattr("cueboard.backbone.asker.Json", lambda schema, n: Json(schema, 8 * n))
    options = {"model": str(tiny_qwen), "max_pixels": 112 * 112}
    run = cueboard.run(EXAMPLE, tmp_path, method="direct", labels="yes,no", **options)
    (result,) = run
    assert run.summary.cost["baseline"].calls == 1
    assert result.labels[0] in ("yes", "no")


def test_pictures_are_read_alike_once_their_features_cannot_be_handed_over(tiny_qwen, monkeypatch):
    def scores():
        backbone = LocalBackbone(fetch(str(tiny_qwen)), find_hardware("cpu", "float32"), 64 * 64)
        prompt = Prompt("Well?", pictures=(np.full((56, 56, 3), 200, np.uint8),))
        return bool(backbone._model.pictures), asyncio.run(backbone.weigh(prompt, OPTIONS)).scores

    remembers, expected = scores()
    monkeypatch.setattr("cueboard.backbone.picture_memory._ARCHITECTURES", ())
    assert remembers
    assert scores() == (False, pytest.approx(expected, abs=1e-4))

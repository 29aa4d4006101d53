"""Whatever goes missing under the CPU engine, a tiny random Llama still gives the same answers."""

import asyncio

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from cueboard.backbone import packed_pass
from cueboard.backbone.local import LocalBackbone
from cueboard.backbone.packed import Packed
from cueboard.backbone.padded import Padded
from cueboard.backbone.protocol import Prompt
from cueboard.core.hardware import find_hardware
from cueboard.core.hub import fetch

pytestmark = pytest.mark.integration
ATTEND = packed_pass._attend


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    letters = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "</s>"]
    bytewise = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    bytewise.pre_tokenizer, bytewise.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=bytewise, eos_token="</s>", chat_template="{{ messages[0].content }}\n"
    ).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": len(letters)}
    torch.manual_seed(0)
    config = transformers.LlamaConfig(**sizes, initializer_range=0.2, eos_token_id=256)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def engine_and_scores(folder, precision="float32"):
    backbone = LocalBackbone(fetch(folder), find_hardware("cpu", precision), 1)
    weighing = asyncio.run(backbone.weigh(Prompt("Well?", "It is"), ["sad", "glad", "angry"]))
    return type(backbone._engine), weighing.scores


def without_its_cache(module, query, key, value, mask, *, places, **given):
    return transformers.AttentionInterface()["sdpa"](module, query, key, value, mask, **given)


def without_an_argument(*arguments, scaling, **given):
    return ATTEND(*arguments, **given)


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("_attend", without_its_cache),
        ("_attend", without_an_argument),
        ("scaled_dot_product_attention", None),
        ("AttentionInterface", None),
    ],
)
def test_the_plain_engine_takes_over(llama, monkeypatch, caplog, name, changed):
    engine, expected = engine_and_scores(llama)
    assert engine is Packed
    monkeypatch.setattr(packed_pass, name, changed)
    assert engine_and_scores(llama) == (Padded, pytest.approx(expected, abs=1e-3))
    assert caplog.text.count("fast CPU engine is off") == 1


@pytest.mark.parametrize("name", ["_is_mkldnn_bf16_supported", "_linear_pointwise"])
def test_a_missing_private_operator_costs_only_its_own_speed(llama, monkeypatch, name):
    _, expected = engine_and_scores(llama, "bfloat16")
    monkeypatch.setattr(torch.ops.mkldnn, name, None, raising=False)
    assert engine_and_scores(llama, "bfloat16") == (Packed, pytest.approx(expected, abs=0.1))

"""A backbone that runs in this process, on transformers."""

import asyncio
import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import llguidance.hf
import torch
import transformers
from llguidance import LLMatcher, LLTokenizer

from cueboard.backbone.batcher import Batcher
from cueboard.backbone.picture_memory import ARCHITECTURES, PictureMemory
from cueboard.backbone.protocol import (
    CUT_OFF,
    Json,
    Prompt,
    Prose,
    Weighing,
    Writing,
    capped,
    defuse,
)
from cueboard.backbone.steering import Advance, Mask, Row
from cueboard.cost import Cost
from cueboard.errors import ClipError, SetupError
from cueboard.hardware import Hardware
from cueboard.hub import SAFE_LOADING, ModelFiles, loading
from cueboard.sentences import has_sentences

_PIXELS_A_TOKEN = 28 * 28  # Qwen's; only used to estimate a request's size


@dataclass(frozen=True)
class _Request:
    prompt: Prompt
    shape: Prose | Json | None  # None asks for the scores of `next_tokens`
    next_tokens: tuple[int, ...] = ()


class LocalBackbone:
    def __init__(
        self, files: ModelFiles, hardware: Hardware, max_pixels: int, batch_size: int | None = None
    ) -> None:
        self.name, self.revision = files.name, files.revision
        self._max_pixels = max_pixels
        with loading(files, "a chat model"):
            self._load(files, hardware)
        rows, tokens = (16, 6_000) if hardware.device == "cpu" else (64, 48_000)
        self._batcher = Batcher(self._run, batch_size or rows, tokens)

    async def write(self, prompt: Prompt, shape: Prose | Json) -> Writing:
        writing = await self._submit(_Request(prompt, shape))
        assert isinstance(writing, Writing)
        return writing

    async def weigh(self, prompt: Prompt, options: Sequence[str]) -> Weighing:
        """Scores each option up to the token that tells it from the others.

        Most options differ in their first token, so one pass usually scores them all.
        """
        gap = " " if prompt.start else ""
        # The full stop tells "sad" from "sadder".
        paths = [tuple(self._encode(f"{gap}{defuse(option)}.")) for option in options]
        branches: dict[tuple[int, ...], set[int]] = {}
        for path in paths:
            for depth, token in enumerate(path):
                if depth and sum(other[:depth] == path[:depth] for other in paths) == 1:
                    break
                branches.setdefault(path[:depth], set()).add(token)
        requests = {
            stem: _Request(
                replace(prompt, start=prompt.start + self._plain_tokenizer.decode(list(stem))),
                None,
                tuple(sorted(tokens)),
            )
            for stem, tokens in branches.items()
        }
        answers = await asyncio.gather(*map(self._submit, requests.values()))
        steps: dict[tuple[int, ...], float] = {}
        for (stem, request), answer in zip(requests.items(), answers, strict=True):
            assert isinstance(answer, Weighing)
            for token, score in zip(request.next_tokens, answer.scores, strict=True):
                steps[*stem, token] = score
        scores = [sum(steps.get(path[: n + 1], 0.0) for n in range(len(path))) for path in paths]
        return Weighing(tuple(scores), sum((answer.cost for answer in answers), Cost()))

    async def close(self) -> None:
        await self._batcher.close()

    def _load(self, files: ModelFiles, hardware: Hardware) -> None:
        config = transformers.AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
        self.sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        self._processor: Any = (
            transformers.AutoProcessor if self.sees else transformers.AutoTokenizer
        ).from_pretrained(files.folder, trust_remote_code=False)
        if not self._processor.chat_template:
            raise SetupError(f"{self.name} has no chat template; name an instruction-tuned model")
        self._tokenizer: Any = self._processor.tokenizer if self.sees else self._processor
        self._tokenizer.padding_side = "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        # Batches change the tokenizer's padding as they run, so the event loop uses a copy.
        self._plain_tokenizer: Any = copy.deepcopy(self._tokenizer)
        images = getattr(self._processor, "image_processor", None)
        if images is not None and getattr(images, "do_image_splitting", False):
            images.do_image_splitting = False  # SmolVLM would make 17 tiles of each frame
            images.size = images.max_image_size
        family: Any = (
            transformers.AutoModelForImageTextToText
            if self.sees
            else transformers.AutoModelForCausalLM
        )
        self._model = family.from_pretrained(
            files.folder,
            dtype=hardware.dtype,
            device_map="auto" if hardware.device == "cuda" else hardware.device,
            **SAFE_LOADING,
        )
        remembers = config.model_type in ARCHITECTURES
        self._pictures = PictureMemory(self._model, images) if remembers else None
        ends = self._model.generation_config.eos_token_id or self._tokenizer.eos_token_id
        self._end_tokens: list[int] = ends if isinstance(ends, list) else [ends]
        # A checkpoint's own repetition penalty counts padding, so batches would change answers.
        self._model.generation_config = transformers.GenerationConfig(
            do_sample=False,
            eos_token_id=self._end_tokens,
            pad_token_id=self._tokenizer.pad_token_id,
        )
        text_config = config.get_text_config()
        self._context: int = getattr(text_config, "max_position_embeddings", 1 << 20)
        self._vocabulary_size = max(text_config.vocab_size, len(self._tokenizer))

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(
            self._tokenizer, n_vocab=self._vocabulary_size, eos_token=self._end_tokens
        )

    def _encode(self, text: str) -> list[int]:
        return list(self._plain_tokenizer.encode(text, add_special_tokens=False))

    async def _submit(self, request: _Request) -> Writing | Weighing:
        prompt = request.prompt
        tokens = len(prompt.text + prompt.start) // 4 + sum(
            min(picture.size // 3, self._max_pixels) // _PIXELS_A_TOKEN
            for picture in prompt.pictures
        )
        kind = (request.shape is None, bool(prompt.pictures))
        return await self._batcher.submit(request, kind, tokens)

    @torch.inference_mode()
    def _run(self, requests: list[_Request]) -> list[Writing | Weighing]:
        began = time.perf_counter()
        inputs = self._inputs([request.prompt for request in requests])
        read = inputs["attention_mask"].sum(dim=1).tolist()
        shapes = [request.shape for request in requests if request.shape]
        if max(read) + max((shape.max_tokens for shape in shapes), default=1) > self._context:
            raise ClipError(f"its prompt is too long for the {self._context} tokens of {self.name}")
        answers: Sequence[Writing | Weighing] = (
            self._generate(inputs, requests) if shapes else self._score(inputs, requests)
        )
        # Each request is charged its share of the batch's time, so stage times add up.
        work = [n + answer.cost.answer_tokens for n, answer in zip(read, answers, strict=True)]
        pace = (time.perf_counter() - began) / sum(work)
        return [
            replace(answer, cost=answer.cost + Cost(seconds=pace * share, calls=1, prompt_tokens=n))
            for answer, n, share in zip(answers, read, work, strict=True)
        ]

    def _inputs(self, prompts: list[Prompt]) -> Any:
        texts = [self._chat(prompt) for prompt in prompts]
        images = [[capped(p, self._max_pixels) for p in prompt.pictures] for prompt in prompts]
        inputs = self._processor(
            text=texts,
            **({"images": images} if any(images) else {}),
            padding=True,
            add_special_tokens=False,
            return_tensors="pt",
        ).to(self._model.device)
        if self._pictures and any(images):
            self._pictures.swap_pixels_for_features(inputs, list(chain(*images)))
        return inputs

    def _chat(self, prompt: Prompt) -> str:
        content: Any = defuse(prompt.text)
        if self.sees:
            content = [
                *({"type": "image"} for _ in prompt.pictures),
                {"type": "text", "text": content},
            ]
        chat: str = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=False,
        )
        gap = " " if prompt.start and chat.endswith(":") else ""
        return chat + gap + defuse(prompt.start)

    def _score(self, inputs: Any, requests: list[_Request]) -> list[Weighing]:
        # generate() knows each architecture's positions under left padding; a bare call does not.
        output = self._model.generate(
            **inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True
        )
        scores = output.logits[0].float().log_softmax(dim=-1).cpu()
        return [
            Weighing(tuple(row[list(request.next_tokens)].tolist()), Cost())
            for row, request in zip(scores, requests, strict=True)
        ]

    def _generate(self, inputs: Any, requests: list[_Request]) -> list[Writing]:
        rows = [self._row(request) for request in requests]
        self._model.generate(
            **inputs,
            max_new_tokens=max(row.max_tokens for row in rows),
            logits_processor=[Mask(rows)],
            stopping_criteria=[Advance(rows, self._end_tokens)],
        )
        return [
            Writing(
                self._text(request, row.tokens),
                Cost(answer_tokens=len(row.tokens)),
                None if row.complete else CUT_OFF,
            )
            for request, row in zip(requests, rows, strict=True)
        ]

    def _row(self, request: _Request) -> Row:
        shape = request.shape
        assert shape is not None
        if isinstance(shape, Prose):
            return Row(
                shape.max_tokens,
                is_whole=lambda tokens: has_sentences(self._text(request, tokens), shape.sentences),
            )
        # With free whitespace a weak model pads until its tokens run out.
        grammar = LLMatcher.grammar_from_json_schema(
            dict(shape.schema),
            overrides={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "},
        )
        return Row(shape.max_tokens, LLMatcher(self._grammar_tokenizer, grammar))

    def _text(self, request: _Request, tokens: list[int]) -> str:
        # Decoded together, because some tokenizers drop the space before a first token.
        start = self._encode(request.prompt.start) if isinstance(request.shape, Prose) else []
        return str(self._tokenizer.decode(start + tokens, skip_special_tokens=True))

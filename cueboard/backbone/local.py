"""A backbone that runs in this process, on transformers."""

import asyncio
import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import llguidance.hf
from cachetools import LRUCache
from llguidance import LLMatcher, LLTokenizer

from cueboard.backbone.chat_model import ChatModel
from cueboard.backbone.packed import Packed
from cueboard.backbone.packed_pass import packed_pass_for
from cueboard.backbone.padded import Padded
from cueboard.backbone.protocol import CUT_OFF, Json, Prompt, Prose, Weighing, Writing, defuse
from cueboard.backbone.steering import Completion, Decoding, Engine, EngineRequest
from cueboard.core.cost import Cost
from cueboard.core.hardware import Hardware
from cueboard.core.hub import ModelFiles, loading
from cueboard.core.sentences import has_sentences

_REMEMBERED = 4096  # a voice is put into one of a few hundred sentences, and scripts repeat lines


class LocalBackbone:
    def __init__(
        self, files: ModelFiles, hardware: Hardware, max_pixels: int, batch_size: int | None = None
    ) -> None:
        self.name, self.revision = files.name, files.revision
        with loading(files, "a chat model"):
            self._model = model = ChatModel(files, hardware, max_pixels)
        self.sees = model.sees
        # Batches change the tokenizer's padding as they run, so the event loop uses a copy.
        self._tokenizer: Any = copy.deepcopy(model.tokenizer)
        self._engine: Engine = (
            Packed(model, one_pass, batch_size)
            if (one_pass := packed_pass_for(model))
            else Padded(model, hardware, batch_size)
        )
        self._replies = LRUCache[str, Completion](_REMEMBERED)

    async def write(self, prompt: Prompt, shape: Prose | Json) -> Writing:
        # Decoded with the answer, because some tokenizers drop the space before a first token.
        start = self._encode(prompt.start) if isinstance(shape, Prose) else []
        reply = await self._ask(EngineRequest(prompt, partial(self._row, shape, start)), shape)
        text = self._decode(start + list(reply.tokens))
        return Writing(text, reply.cost, None if reply.complete else CUT_OFF)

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
            stem: EngineRequest(
                replace(prompt, start=prompt.start + self._tokenizer.decode(list(stem))),
                None,
                tuple(sorted(tokens)),
            )
            for stem, tokens in branches.items()
        }
        answers = await asyncio.gather(*(self._ask(r, r.next_tokens) for r in requests.values()))
        steps: dict[tuple[int, ...], float] = {}
        for (stem, request), answer in zip(requests.items(), answers, strict=True):
            for token, score in zip(request.next_tokens, answer.scores, strict=True):
                steps[*stem, token] = score
        scores = [sum(steps.get(path[: n + 1], 0.0) for n in range(len(path))) for path in paths]
        return Weighing(tuple(scores), sum((answer.cost for answer in answers), Cost()))

    async def close(self) -> None:
        await self._engine.close()

    async def _ask(self, request: EngineRequest, form: object) -> Completion:
        """A question without pictures that was answered lately is not put again."""
        prompt = request.prompt
        if prompt.pictures:
            return await self._engine.submit(request)
        if known := self._replies.get(key := prompt.key(form)):
            return replace(known, cost=known.cost.model_copy(update={"seconds": 0.0}))
        self._replies[key] = reply = await self._engine.submit(request)
        return reply

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        model = self._model
        return llguidance.hf.from_tokenizer(
            model.tokenizer, n_vocab=model.vocabulary_size, eos_token=model.end_tokens
        )

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))

    def _row(self, shape: Prose | Json, start: list[int]) -> Decoding:
        ends = self._model.end_tokens
        if isinstance(shape, Prose):
            return Decoding(
                shape.max_tokens,
                ends,
                is_whole=lambda new: has_sentences(self._decode(start + new), shape.sentences),
            )
        # With free whitespace a weak model pads until its tokens run out.
        grammar = LLMatcher.grammar_from_json_schema(
            dict(shape.schema),
            overrides={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "},
        )
        return Decoding(shape.max_tokens, ends, LLMatcher(self._grammar_tokenizer, grammar))

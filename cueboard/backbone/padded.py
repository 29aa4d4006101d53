"""The engine for any model and device: padded batches through transformers' `generate`."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np
import torch
from transformers import LogitsProcessor, StoppingCriteria

from cueboard.backbone.batcher import Batcher
from cueboard.backbone.chat_model import ChatModel
from cueboard.backbone.steering import Completion, Decoding, EngineRequest
from cueboard.core.hardware import Hardware, least_free_bytes

_PIXELS_A_TOKEN = 28 * 28  # Qwen's; only used to estimate a request's size
_CPU_ROWS, _CPU_TOKENS, _GPU_ROWS = 16, 6_000, 128
_SHARE_OF_FREE = 0.6
_ACTIVATIONS = 24  # times the hidden size, at a layer's widest point


class Padded:
    def __init__(self, model: ChatModel, hardware: Hardware, batch_size: int | None) -> None:
        self._model = model
        rows, tokens = _CPU_ROWS, _CPU_TOKENS
        if hardware.device != "cpu":
            rows = _GPU_ROWS
            with suppress(AttributeError):  # a config that names its sizes otherwise
                tokens = tokens_that_fit(model, least_free_bytes(hardware.device))
        self._batcher = Batcher(self._run, batch_size or rows, tokens)

    async def submit(self, request: EngineRequest) -> Completion:
        prompt = request.prompt
        tokens = len((prompt.text + prompt.start).encode()) // 4 + sum(
            min(picture.size // 3, self._model.max_pixels) // _PIXELS_A_TOKEN
            for picture in prompt.pictures
        )
        kind = (request.new_row is None, bool(prompt.pictures))
        return await self._batcher.submit(request, kind, tokens)

    async def close(self) -> None:
        await self._batcher.close()

    @torch.inference_mode()
    def _run(self, requests: list[EngineRequest]) -> list[Completion]:
        began = time.perf_counter()
        rows = [request.new_row() for request in requests if request.new_row]
        longest = max((row.max_tokens for row in rows), default=1)
        inputs = self._model.inputs([request.prompt for request in requests], longest)
        read = inputs["attention_mask"].sum(dim=1).tolist()
        answers: list[tuple[Decoding | None, tuple[float, ...]]] = [(row, ()) for row in rows]
        if rows:
            steering = {"logits_processor": [_Mask(rows)], "stopping_criteria": [_Advance(rows)]}
            self._model.network.generate(**inputs, max_new_tokens=longest, **steering)
        else:
            answers = [(None, scores) for scores in self._scores(inputs, requests)]
        # Each request is charged its share of the batch's time, so stage times add up.
        work = [
            n + len(row.tokens if row else ()) for n, (row, _) in zip(read, answers, strict=True)
        ]
        pace = (time.perf_counter() - began) / sum(work)
        return [
            Completion.of(pace * share, n, row, scores)
            for (row, scores), n, share in zip(answers, read, work, strict=True)
        ]

    def _scores(self, inputs: Any, requests: list[EngineRequest]) -> list[tuple[float, ...]]:
        # generate() knows each architecture's positions under left padding; a bare call does not.
        output = self._model.network.generate(
            **inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True
        )
        scores = output.logits[0].float().log_softmax(dim=-1).cpu()
        return [
            tuple(row[list(request.next_tokens)].tolist())
            for row, request in zip(scores, requests, strict=True)
        ]


def tokens_that_fit(model: ChatModel, free_bytes: float) -> int:
    """A first guess, which a batch that runs out of memory corrects."""
    values = math.prod(model.cache_shape) + _ACTIVATIONS * model.config.hidden_size
    return int(_SHARE_OF_FREE * free_bytes / (values * model.network.dtype.itemsize))


class _Mask(LogitsProcessor):
    def __init__(self, rows: Sequence[Decoding]) -> None:
        self._rows = rows

    def __call__(self, input_ids: torch.LongTensor, scores: torch.FloatTensor) -> torch.FloatTensor:
        banned = torch.from_numpy(np.stack([row.banned(scores.shape[1]) for row in self._rows]))
        return cast(torch.FloatTensor, scores.masked_fill(banned.to(scores.device), -torch.inf))


class _Advance(StoppingCriteria):
    def __init__(self, rows: Sequence[Decoding]) -> None:
        self._rows = rows

    def __call__(self, input_ids: torch.Tensor, scores: object, **_: object) -> torch.BoolTensor:
        for row, token in zip(self._rows, input_ids[:, -1].tolist(), strict=True):
            row.take(token)
        done = torch.tensor([row.done for row in self._rows], device=input_ids.device)
        return cast(torch.BoolTensor, done)

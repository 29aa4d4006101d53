"""The engine for Llama models on a CPU. Requests join and leave at every pass, so reading one
prompt shares the trip through the weights with writing other answers, and a prompt starts from
the cache of whichever recent one it has most in common with."""

import asyncio
import math
import time
from collections import deque
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from cueboard.backbone.batcher import as_told
from cueboard.backbone.chat_model import ChatModel
from cueboard.backbone.packed_pass import PackedPass, Part
from cueboard.backbone.protocol import picture_key
from cueboard.backbone.steering import Completion, Decoding, EngineRequest
from cueboard.core.hardware import compute
from cueboard.core.records import Integers

_ROWS = 64
_TOKENS_A_PASS = 384  # more no longer fit the processor's cache
_ACTIVE_BYTES, _RECENT_BYTES = 600e6, 300e6
_LEAST_ACTIVE_TOKENS, _LEAST_RECENT_TOKENS = 6000, 3500  # where a token's cache is large
_WORTH_WAITING = 16  # tokens in common with a prompt that is still being read


@dataclass(eq=False)
class _Job:
    request: EngineRequest
    answer: asyncio.Future[Completion]
    row: Decoding | None = None
    marks: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    """The prompt's tokens, with a picture's hash in place of each of its own."""
    embeddings: Tensor | None = None
    cache: Tensor | None = None
    cached: int = 0
    seconds: float = 0.0
    outcome: Completion | Exception | None = None

    def in_common(self, other: _Job) -> int:
        """Short of the last token, whose output is needed."""
        length = min(len(self.marks) - 1, len(other.marks))
        return int(np.append(self.marks[:length] != other.marks[:length], True).argmax())


class Packed:
    def __init__(self, model: ChatModel, one_pass: PackedPass, batch_size: int | None) -> None:
        self._model, self._pass, self._rows = model, one_pass, batch_size or _ROWS
        self._embed = model.network.get_input_embeddings()
        a_token = math.prod(model.cache_shape) * self._embed.weight.element_size()
        self._active_room = max(_ACTIVE_BYTES, _LEAST_ACTIVE_TOKENS * a_token)
        self._recent_room = max(_RECENT_BYTES, _LEAST_RECENT_TOKENS * a_token)
        self._waiting: deque[_Job] = deque()
        self._active: list[_Job] = []
        self._recent: list[_Job] = []
        self._server: asyncio.Task[None] | None = None

    async def submit(self, request: EngineRequest) -> Completion:
        self._waiting.append(job := _Job(request, asyncio.get_running_loop().create_future()))
        if self._server is None or self._server.done():
            self._server = asyncio.create_task(self._serve())
        return await job.answer

    async def close(self) -> None:
        if self._server is not None:
            self._server.cancel()
            await asyncio.wait([self._server])

    async def _serve(self) -> None:
        while self._waiting or self._active:
            for job in await compute(self._step):
                if job.answer.done():
                    continue
                if isinstance(job.outcome, Completion):
                    job.answer.set_result(job.outcome)
                elif job.outcome:
                    job.answer.set_exception(job.outcome)
            await asyncio.sleep(0.001)  # the requests that those answers lead to join the next pass

    @torch.inference_mode()
    def _step(self) -> list[_Job]:
        """Gives the jobs that have ended."""
        self._active = [job for job in self._active if not job.answer.done()]
        self._admit()
        if jobs := [job for job in self._active if job.outcome is None]:
            self._attempt(jobs)
        ended = [job for job in self._active if job.outcome]
        self._active = [job for job in self._active if not job.outcome]
        self._recent += [job for job in ended if isinstance(job.outcome, Completion)]
        while self._bytes(self._recent) > self._recent_room:
            self._recent.pop(0).cache = None
        return ended

    def _attempt(self, jobs: list[_Job]) -> None:
        """After a fault they go in halves, until only the job that causes it fails."""
        try:
            self._advance(jobs)
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].outcome = as_told(error)
            else:
                self._attempt(jobs[: len(jobs) // 2])
                self._attempt(jobs[len(jobs) // 2 :])

    def _admit(self) -> None:
        tokens = sum(max(1, len(job.marks) - job.cached) for job in self._active)
        put_off: list[_Job] = []
        while self._waiting and len(self._active) < self._rows and tokens < _TOKENS_A_PASS:
            if self._bytes(self._active) > self._active_room or len(put_off) >= self._rows:
                break
            if (job := self._waiting.popleft()).answer.done():
                continue
            began = time.perf_counter()
            try:
                started = self._start(job)
            except Exception as error:
                job.outcome, started = as_told(error), True
            job.seconds += time.perf_counter() - began
            (self._active if started else put_off).append(job)
            tokens += (len(job.marks) - job.cached) * started
        self._waiting.extendleft(reversed(put_off))

    def _start(self, job: _Job) -> bool:
        """False if it had better wait for a prompt that is being read."""
        if job.embeddings is None:
            self._prepare(job)
        others = [other for other in (*self._recent, *self._active) if other.cache is not None]
        shared = [job.in_common(other) for other in others]
        ready = [min(count, other.cached) for count, other in zip(shared, others, strict=True)]
        if max(shared, default=0) >= max(ready, default=0) + _WORTH_WAITING:
            return False
        layers, halves, heads, width = self._model.cache_shape
        room = len(job.marks) + (job.row.max_tokens if job.row else 0)
        job.cache = torch.empty(layers, halves, heads, room, width, dtype=self._embed.weight.dtype)
        if others and (source := others[int(np.argmax(ready))]).cache is not None:
            job.cached = max(ready)
            job.cache[..., : job.cached, :] = source.cache[..., : job.cached, :]
            if source in self._recent:
                self._recent.append(self._recent.pop(self._recent.index(source)))
        return True

    def _prepare(self, job: _Job) -> None:
        request = job.request
        job.row = request.new_row() if request.new_row else None
        inputs = self._model.inputs([request.prompt], job.row.max_tokens if job.row else 1)
        tokens = inputs["input_ids"][0]
        job.embeddings, job.marks = self._embed(tokens), tokens.numpy().copy()
        if request.prompt.pictures:
            features = inputs["mm_encoder_outputs"]["image"].pooler_output
            places = tokens == self._model.network.config.image_token_id
            job.embeddings[places] = torch.cat(features)
            hashes = [picture_key(one)[:15] for one in request.prompt.pictures]
            marks = [-1 - int(one, 16) for one in hashes]
            job.marks[places.numpy()] = np.repeat(marks, list(map(len, features)))

    def _advance(self, jobs: list[_Job]) -> None:
        began, parts, room = time.perf_counter(), [], 2 * _TOKENS_A_PASS
        for job in jobs:
            assert job.embeddings is not None and job.cache is not None
            written = job.row.tokens[job.cached - len(job.marks) :] if job.row else []
            if job.cached < len(job.marks):  # a long prompt is read over several passes
                due = job.embeddings[job.cached :][: max(room, 1)]
            else:
                due = self._embed(torch.tensor(written))
            parts.append(Part(due, job.cached, job.cache))
            room -= len(due)
        reached = [part.start + len(part.embeddings) for part in parts]
        wanted = [number for number, job in enumerate(jobs) if reached[number] >= len(job.marks)]
        found = dict(zip(wanted, self._pass.logits(parts, wanted), strict=True))
        pace = (time.perf_counter() - began) / sum(len(part.embeddings) for part in parts)
        for number, (job, part) in enumerate(zip(jobs, parts, strict=True)):
            job.cached, job.seconds = reached[number], job.seconds + pace * len(part.embeddings)
            try:
                job.outcome = self._choose(job, found[number]) if number in found else None
            except Exception as error:
                job.outcome = as_told(error)

    @staticmethod
    def _choose(job: _Job, logits: Tensor) -> Completion | None:
        """None while its answer is not whole."""
        row, scores = job.row, []
        if row is None:
            scores = logits.log_softmax(0)[list(job.request.next_tokens)].tolist()
        else:
            row.take(int(np.where(row.banned(len(logits)), -np.inf, logits.numpy()).argmax()))
            row.take_fixed()
        whole = row is None or row.done
        return Completion.of(job.seconds, len(job.marks), row, tuple(scores)) if whole else None

    @staticmethod
    def _bytes(jobs: list[_Job]) -> int:
        return sum(job.cache.nbytes for job in jobs if job.cache is not None)

"""What cueboard is timed against: transformers, used as the model cards show."""

import time
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from PIL import Image

from cueboard.backbone.protocol import CUT_OFF, Json, Prompt, Prose, Weighing, Writing
from cueboard.core.cost import Cost
from cueboard.core.hub import fetch
from cueboard.core.sentences import has_sentences

_NO_REPEAT = transformers.NoRepeatNGramLogitsProcessor(4)


class PlainBackbone:
    """One request at a time, with image splitting off. It stops an answer where cueboard does."""

    def __init__(self, name: str, dtype: torch.dtype) -> None:
        files = fetch(name)
        self.name, self.revision, self.sees = name, files.revision, "VLM" in name
        family: Any = (
            transformers.AutoModelForImageTextToText
            if self.sees
            else transformers.AutoModelForCausalLM
        )
        self._model = family.from_pretrained(files.folder, dtype=dtype)
        self._processor: Any = transformers.AutoProcessor.from_pretrained(files.folder)
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        if self.sees:
            self._processor.image_processor.do_image_splitting = False

    async def write(self, prompt: Prompt, shape: Prose | Json) -> Writing:
        assert isinstance(shape, Prose)
        began, inputs = time.perf_counter(), self._inputs(prompt)
        read = inputs["input_ids"].shape[1]

        def text(tokens: torch.Tensor) -> str:
            return prompt.start + str(
                self._tokenizer.decode(tokens[0, read:], skip_special_tokens=True)
            )

        def is_whole(tokens: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            return torch.tensor([has_sentences(text(tokens), shape.sentences)])

        with torch.inference_mode():
            tokens = self._model.generate(
                **inputs,
                do_sample=False,
                max_new_tokens=shape.max_tokens,
                stopping_criteria=[is_whole],
                logits_processor=[lambda ids, scores: _NO_REPEAT(ids[:, read:], scores)],
            )
        written = tokens.shape[1] - read
        cost = Cost(
            seconds=time.perf_counter() - began, calls=1, prompt_tokens=read, answer_tokens=written
        )
        return Writing(text(tokens), cost, CUT_OFF if written == shape.max_tokens else None)

    async def weigh(self, prompt: Prompt, options: Sequence[str]) -> Weighing:
        """By each option's first token, in one pass."""
        began, inputs = time.perf_counter(), self._inputs(prompt)
        firsts = [self._tokenizer.encode(f" {one}", add_special_tokens=False)[0] for one in options]
        with torch.inference_mode():
            scores = self._model(**inputs, logits_to_keep=1).logits[0, -1].float().log_softmax(0)
        read = inputs["input_ids"].shape[1]
        cost = Cost(seconds=time.perf_counter() - began, calls=1, prompt_tokens=read)
        return Weighing(tuple(scores[firsts].tolist()), cost)

    async def close(self) -> None:
        pass

    def one_call(self, prompt: Prompt, tokens: int) -> None:
        self._model.generate(
            **self._inputs(prompt), do_sample=False, min_new_tokens=tokens, max_new_tokens=tokens
        )

    def _inputs(self, prompt: Prompt) -> Any:
        parts = [
            *({"type": "image"} for _ in prompt.pictures),
            {"type": "text", "text": prompt.text},
        ]
        messages = [{"role": "user", "content": parts if self.sees else prompt.text}]
        chat = self._processor.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False
        )
        text = chat + " " * bool(self.sees and prompt.start) + prompt.start
        images = (
            {"images": [list(map(Image.fromarray, prompt.pictures))]} if prompt.pictures else {}
        )
        # Unsplit, a picture is 512 pixels wide; the default would first enlarge it to 2,048.
        size = {"size": {"longest_edge": 512}} if images else {}
        return self._processor(
            text=[text], **images, **size, add_special_tokens=False, return_tensors="pt"
        )

"""A transformers chat model with its processor, and a prompt as its inputs."""

from itertools import chain
from typing import Any

import transformers

from cueboard.backbone.picture_memory import PictureMemory
from cueboard.backbone.protocol import Prompt, capped, defuse
from cueboard.core.errors import ClipError, SetupError
from cueboard.core.hardware import Hardware
from cueboard.core.hub import SAFE_LOADING, ModelFiles


class ChatModel:
    def __init__(self, files: ModelFiles, hardware: Hardware, max_pixels: int) -> None:
        self.name, self.max_pixels = files.name, max_pixels
        config = transformers.AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
        self.sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        self._processor: Any = (
            transformers.AutoProcessor if self.sees else transformers.AutoTokenizer
        ).from_pretrained(files.folder, trust_remote_code=False)
        if not self._processor.chat_template:
            raise SetupError(f"{self.name} has no chat template; name an instruction-tuned model")
        self.tokenizer: Any = self._processor.tokenizer if self.sees else self._processor
        self.tokenizer.padding_side = "left"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        images = getattr(self._processor, "image_processor", None)
        if images is not None and getattr(images, "do_image_splitting", False):
            images.do_image_splitting = False  # SmolVLM would make 17 tiles of each frame
            # Smaller is faster but worse: on 63 FER2013 faces, 43% at 512 pixels and 32% at 256.
            images.size = images.max_image_size
        family: Any = (
            transformers.AutoModelForImageTextToText
            if self.sees
            else transformers.AutoModelForCausalLM
        )
        self.network: Any = family.from_pretrained(
            files.folder,
            dtype=hardware.dtype,
            device_map="auto" if hardware.device == "cuda" else hardware.device,
            **SAFE_LOADING,
        )
        remembers = PictureMemory.suits(self.network)
        self.pictures = PictureMemory(self.network, images) if remembers else None
        ends = self.network.generation_config.eos_token_id or self.tokenizer.eos_token_id
        self.end_tokens: list[int] = ends if isinstance(ends, list) else [ends]
        # A checkpoint's own repetition penalty counts padding, so batches would change answers.
        self.network.generation_config = transformers.GenerationConfig(
            do_sample=False, eos_token_id=self.end_tokens, pad_token_id=self.tokenizer.pad_token_id
        )
        self.config: Any = config.get_text_config()
        self.vocabulary_size = max(self.config.vocab_size, len(self.tokenizer))

    @property
    def cache_shape(self) -> tuple[int, int, int, int]:
        """Of one token's keys and values: layers, 2, heads and width."""
        heads = self.config.num_attention_heads
        width = getattr(self.config, "head_dim", None) or self.config.hidden_size // heads
        shared = getattr(self.config, "num_key_value_heads", None) or heads
        return self.config.num_hidden_layers, 2, shared, width

    def inputs(self, prompts: list[Prompt], answer_tokens: int) -> Any:
        images = [[capped(p, self.max_pixels) for p in prompt.pictures] for prompt in prompts]
        inputs = self._processor(
            text=[self._chat(prompt) for prompt in prompts],
            **({"images": images} if any(images) else {}),
            padding=True,
            add_special_tokens=False,
            return_tensors="pt",
        ).to(self.network.device)
        context = getattr(self.config, "max_position_embeddings", 1 << 20)
        if inputs["input_ids"].shape[1] + answer_tokens > context:
            raise ClipError(f"its prompt is too long for the {context} tokens of {self.name}")
        if self.pictures and any(images):
            self.pictures.swap_pixels_for_features(inputs, list(chain(*images)))
        return inputs

    def _chat(self, prompt: Prompt) -> str:
        content: Any = defuse(prompt.text)
        if self.sees:
            content = [
                *({"type": "image"} for _ in prompt.pictures),
                {"type": "text", "text": content},
            ]
        chat: str = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        gap = " " if prompt.start and chat.endswith(":") else ""
        return chat + gap + defuse(prompt.start)

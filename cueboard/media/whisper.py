"""Whisper, for the words of a stretch of speech and for its encoder's states."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor

from cueboard.core.cpu_kernels import speed_up
from cueboard.core.errors import SetupError, first_line, is_refusal_by
from cueboard.core.hardware import Hardware
from cueboard.core.hub import SAFE_LOADING, ModelFiles, loading
from cueboard.core.records import Floats
from cueboard.media.sound import RATE

OPENAI_WHISPER = "openai-whisper:"
_TOKENS_A_SECOND = 12  # above any real speech; stops Whisper looping on noise


class Transcriber(Protocol):
    def transcribe(self, speech: Floats) -> str: ...


def encoder_states(encoder: Any, extractor: Any, speech: Floats) -> Iterator[torch.Tensor]:
    """Before the first layer, and after each. The encoder's own pass insists on 30 s of input."""
    padded = np.pad(speech, (0, max(0, RATE // 4 - len(speech))))
    mel = extractor(padded, sampling_rate=RATE, padding="longest", return_tensors="pt")
    gelu, given = torch.nn.functional.gelu, mel.input_features.to(encoder.device, encoder.dtype)
    states = gelu(encoder.conv2(gelu(encoder.conv1(given)))).transpose(1, 2)
    yield states[0].float()
    states = states + encoder.embed_positions.weight[: states.shape[1]]
    for layer in encoder.layers:
        states = layer(states, None)
        yield states[0].float()


class Whisper:
    def __init__(self, files: ModelFiles, hardware: Hardware, language: str | None = None) -> None:
        with loading(files, "a Whisper model"):
            self._processor: Any = AutoProcessor.from_pretrained(files.folder)
            self._model: Any = AutoModelForSpeechSeq2Seq.from_pretrained(
                files.folder, dtype=hardware.dtype, **SAFE_LOADING
            ).to(hardware.device)
        speed_up(self._model, self._model.model.encoder)
        languages = getattr(self._model.generation_config, "lang_to_id", None)
        if language and languages and f"<|{language}|>" not in languages:
            raise SetupError(f"{files.name} has no language {language!r}; use a code such as 'en'")
        # English-only checkpoints refuse these arguments.
        self._task = {"task": "transcribe", "language": language} if languages else {}

    @torch.inference_mode()
    def transcribe(self, speech: Floats) -> str:
        limit = 16 + round(len(speech) / RATE * _TOKENS_A_SECOND)
        # Padded to Whisper's whole 30 s window, as it makes more errors in a shorter one.
        heard = self._processor.feature_extractor(speech, sampling_rate=RATE, return_tensors="pt")
        # Given features, generate() would encode them twice: first to detect the language.
        features = heard.input_features.to(self._model.device, self._model.dtype)
        encoded = self._model.model.encoder(features)
        tokens = self._model.generate(encoder_outputs=encoded, max_new_tokens=limit, **self._task)
        return str(self._processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()


class OpenAIWhisper:
    """For people who already have checkpoints of the `openai-whisper` package."""

    def __init__(self, checkpoint: str, device: str, language: str | None = None) -> None:
        try:
            import whisper
        except ImportError as error:
            raise SetupError(
                "this transcriber needs cueboard's openai-whisper extra: "
                "pip install '.[openai-whisper]'"
            ) from error
        try:
            # It uses sparse tensors, which Apple's GPU backend lacks.
            where = "cuda" if device == "cuda" else "cpu"
            self._model = whisper.load_model(str(Path(checkpoint).expanduser()), device=where)
        except Exception as error:
            if not is_refusal_by(error, "whisper"):
                raise
            raise SetupError(
                f"cannot load the Whisper checkpoint {checkpoint} ({first_line(error)}); "
                "give a size such as 'base' or the path of a .pt file"
            ) from error
        self._options = {"language": language, "temperature": 0.0, "fp16": where == "cuda"}

    def transcribe(self, speech: Floats) -> str:
        return str(self._model.transcribe(speech, **self._options)["text"]).strip()

"""Whisper, for the words of a stretch of speech, where they lie in it, and its encoder's states."""

from collections import deque
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor
from transformers.modeling_outputs import BaseModelOutput

from cueboard.core.cpu_kernels import speed_up
from cueboard.core.errors import SetupError, first_line, is_refusal_by
from cueboard.core.hardware import Hardware
from cueboard.core.hub import SAFE_LOADING, ModelFiles, loading
from cueboard.core.recent import Recent
from cueboard.core.records import Floats, digest
from cueboard.media.forcing import Forced, Forcing
from cueboard.media.sound import RATE

OPENAI_WHISPER = "openai-whisper:"
_TOKENS_A_SECOND = 12  # above any real speech; stops Whisper looping on noise
_PLAIN = str.maketrans("‘’“”\n\r\t\xa0", "''\"\"    ")
_WINDOW = 30 * RATE
_SILENCE = 2 * RATE  # after the speech; a known text is then followed as well as in a whole window


class Transcriber(Protocol):
    def transcribe(self, speech: Floats) -> str: ...

    def force(self, speech: Floats, text: str, *, transcribed: bool) -> Forced:
        """If this very speech was `transcribed`, it need not be encoded again."""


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
        self._forcing = self._forcing_for(language)
        # Room for all the segments that are in hand at once.
        self._encodings = Recent(24 if hardware.device == "cpu" else 80)

    @torch.inference_mode()
    def transcribe(self, speech: Floats) -> str:
        limit = 16 + round(len(speech) / RATE * _TOKENS_A_SECOND)
        # Given features, generate() would encode them twice: first to detect the language.
        encoded = BaseModelOutput(self._encoded(speech))
        tokens = self._model.generate(encoder_outputs=encoded, max_new_tokens=limit, **self._task)
        return str(self._processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()

    @torch.inference_mode()
    def force(self, speech: Floats, text: str, *, transcribed: bool) -> Forced:
        model, encoder = self._model, self._model.model.encoder
        if transcribed:
            states = self._encoded(speech)
        else:
            each = encoder_states(encoder, self._processor.feature_extractor, _padded(speech))
            states = encoder.layer_norm(deque(each, 1)[0].to(model.dtype))[None]

        def decode(tokens: torch.Tensor) -> Any:
            given = {"decoder_input_ids": tokens.to(model.device), "use_cache": False}
            return model(encoder_outputs=(states,), **given).logits

        cut = self._processor.tokenizer(
            _as_written(text),
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        )
        return self._forcing.force(decode, cut.input_ids, [b - 1 for _, b in cut.offset_mapping])

    def _encoded(self, speech: Floats) -> Any:
        """Padded to Whisper's whole 30 s window, as it makes more errors in a shorter one."""
        model, extractor = self._model, self._processor.feature_extractor

        def encode() -> Any:
            mel = extractor(speech, sampling_rate=RATE, return_tensors="pt").input_features
            return model.model.encoder(mel.to(model.device, model.dtype)).last_hidden_state.cpu()

        return self._encodings.get(digest(speech), encode).to(model.device)

    def _forcing_for(self, language: str | None) -> Forcing:
        config, generation = self._model.config, self._model.generation_config
        languages = getattr(generation, "lang_to_id", None) or {}
        prompt = [
            "<|startoftranscript|>",
            *["<|transcribe|>"] * bool(languages),
            "<|notimestamps|>",
        ]
        attentions = [layer.encoder_attn for layer in self._model.model.decoder.layers]
        # A distilled checkpoint may still name the heads of its teacher's deeper decoder.
        named = getattr(generation, "alignment_heads", None) or ()
        return Forcing(
            [(one.q_proj, one.k_proj) for one in attentions],
            config.decoder_attention_heads,
            named if all(layer < len(attentions) for layer, _ in named) else None,
            self._processor.tokenizer.convert_tokens_to_ids(prompt),
            [token for name, token in languages.items() if not language or name[2:-2] == language],
            config.max_target_positions,
        )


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
        model = self._model
        self._tokenizer = tokenizer = whisper.tokenizer.get_tokenizer(
            model.is_multilingual, num_languages=model.num_languages, language=language
        )
        start, *rest = tokenizer.sot_sequence_including_notimestamps
        languages = [rest.pop(0)] if model.is_multilingual else []
        self._forcing = Forcing(
            [(block.cross_attn.query, block.cross_attn.key) for block in model.decoder.blocks],
            model.dims.n_text_head,
            model.alignment_heads.indices().T.tolist(),
            [start, *rest],
            languages if language or not languages else sorted(tokenizer.all_language_tokens),
            model.dims.n_text_ctx,
        )
        self._mel = whisper.log_mel_spectrogram

    def transcribe(self, speech: Floats) -> str:
        return str(self._model.transcribe(speech, **self._options)["text"]).strip()

    @torch.inference_mode()
    def force(self, speech: Floats, text: str, *, transcribed: bool) -> Forced:
        model, encoder, gelu = self._model, self._model.encoder, torch.nn.functional.gelu
        # The encoder's own pass insists on 30 s of input.
        mel = self._mel(_padded(speech), model.dims.n_mels, device=model.device)[None]
        states = gelu(encoder.conv2(gelu(encoder.conv1(mel)))).transpose(1, 2)
        states = states + encoder.positional_embedding[: states.shape[1]]
        states = encoder.ln_post(torch.nn.Sequential(*encoder.blocks)(states))
        encoding = self._tokenizer.encoding
        tokens = encoding.encode_ordinary(written := _as_written(text))
        ends = accumulate(map(len, encoding.decode_tokens_bytes(tokens)))
        places = [len(written.encode()[:end].decode(errors="replace")) - 1 for end in ends]
        return self._forcing.force(
            lambda given: model.decoder(given.to(model.device), states), tokens, places
        )


def _as_written(text: str) -> str:
    """As Whisper would write it. Each character moves up by one place."""
    return f" {text.translate(_PLAIN)}"


def _padded(speech: Floats) -> Floats:
    return np.pad(speech, (0, _SILENCE))[:_WINDOW]

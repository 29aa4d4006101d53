"""Vectors of how a voice sounds, a face looks and words read, from frozen encoders.

A model's last layer keeps what it was trained for. The wide activations inside its feed-forward
blocks keep more of everything else, so those are what is averaged.

Levelling loudness, padding or repeating the sound and a non-linear kernel each gained under a point
in cross-validation; whisper-small gained 1 to 2, at twice the time.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import cv2
import numpy as np
import torch
import transformers
from torch import Tensor

from cueboard.core.hardware import Hardware
from cueboard.core.hub import ModelFiles, loading
from cueboard.core.records import Floats, Picture
from cueboard.core.tapped import Tapped, pretrained
from cueboard.media.whisper import encoder_states

_TEXTS_RECALLED = 512  # a turn is read again for those after it


def _vector(parts: Sequence[Tensor]) -> Floats:
    """At the precision that an index stores."""
    joined = torch.cat([part.flatten() for part in parts]).clamp(-6e4, 6e4)
    return np.asarray(joined.half().cpu(), np.float32)


class VoiceEncoder:
    def __init__(self, files: ModelFiles, hardware: Hardware, layers: int) -> None:
        with loading(files, "a Whisper model"):
            self._extractor: Any = transformers.WhisperFeatureExtractor.from_pretrained(
                files.folder
            )
            encoder = pretrained(files, hardware).encoder
            del encoder.layers[layers:]
            self._tapped = Tapped(encoder, hardware)

    @torch.inference_mode()
    def encode(self, speech: Floats) -> Floats:
        parts: list[Tensor] = []
        for states in islice(encoder_states(self._tapped.model, self._extractor, speech), 1, None):
            parts += torch.std_mean(states, dim=0)
            parts.append(self._tapped.take()[-1][0].float().mean(dim=0))
        return _vector(parts)


class FaceEncoder:
    def __init__(
        self, files: ModelFiles, hardware: Hardware, detail: int, patches: int, bands: int
    ) -> None:
        self._detail, self._patches, self._bands = detail, patches, bands
        with loading(files, "a DINOv2 model"):
            processor: Any = transformers.AutoImageProcessor.from_pretrained(files.folder)
            self._mean, self._spread = (
                torch.tensor(values).view(3, 1, 1)
                for values in (processor.image_mean, processor.image_std)
            )
            self._tapped = Tapped(pretrained(files, hardware), hardware)
            self._side = patches * self._tapped.model.config.patch_size

    @torch.inference_mode()
    def encode(self, faces: Sequence[Picture]) -> Floats:
        """The mean over the faces and their mirror images."""
        grey = torch.from_numpy(np.stack([self._coarse(face) for face in faces]))[:, None] / 255
        pixels = (torch.cat([grey, grey.flip(-1)]) - self._mean) / self._spread
        self._tapped.model(self._tapped.put(pixels))
        layers = self._tapped.take()
        patches = (layer[:, -(self._patches**2) :].float() for layer in layers[len(layers) // 2 :])
        return _vector([one.unflatten(1, (self._bands, -1)).mean(dim=(0, 2)) for one in patches])

    def _coarse(self, face: Picture) -> Picture:
        grey = cv2.cvtColor(face, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(grey, (self._detail,) * 2, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(small, (self._side,) * 2, interpolation=cv2.INTER_CUBIC))


class WordsEncoder:
    def __init__(self, files: ModelFiles, hardware: Hardware, tokens: int) -> None:
        self._tokens = tokens
        with loading(files, "a text encoder"):
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(files.folder)
            self._tapped = Tapped(pretrained(files, hardware), hardware)
        self._recalled = lru_cache(_TEXTS_RECALLED)(self._encode)

    def encode(self, text: str) -> Floats:
        return self._recalled(text)

    @torch.inference_mode()
    def _encode(self, text: str) -> Floats:
        tokens = self._tokenizer(
            text, truncation=True, max_length=self._tokens, return_tensors="pt"
        )
        model = self._tapped.model
        states = model(**tokens.to(model.device), output_hidden_states=True).hidden_states[1:]
        activations = self._tapped.take()
        means = [layer[0].float().mean(dim=0) for layer in (*states[1::2], *activations[1::2])]
        return _vector([*means, *(layer[0].float().amax(dim=0) for layer in activations[::2])])

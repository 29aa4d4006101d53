"""A vector of whose voice it is, whatever is said and however it is felt.

Whisper's first layer still holds the speaker.
`scripts/tools/fit_voiceprints.py` fits the projection.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from cueboard.core.hub import SAFE_LOADING, fetch, loading
from cueboard.core.records import Floats, ModelUsed
from cueboard.media.whisper import encoder_states

PROJECTION = Path(__file__).with_suffix(".npz")
_MODEL = "openai/whisper-base"
_LEVEL = 0.05


class Voiceprints:
    def __init__(self, device: str) -> None:
        with loading(files := fetch(_MODEL), "a Whisper model"):
            self._extractor: Any = transformers.WhisperFeatureExtractor.from_pretrained(
                files.folder
            )
            encoder = transformers.AutoModel.from_pretrained(
                files.folder, dtype=torch.float32, **SAFE_LOADING
            ).encoder
        self.used = ModelUsed(name=files.name, revision=files.revision)
        del encoder.layers[1:]
        self._encoder = encoder.to(device)

    def of(self, voices: Iterable[Floats]) -> Floats:
        """A row of length 1 for each of the voices."""
        with np.load(PROJECTION) as fitted:
            mean, axes = fitted["mean"], fitted["axes"].astype(np.float32)
        prints = np.array([(self.features(voice) - mean) @ axes for voice in voices])
        return np.asarray(prints / np.linalg.norm(prints, axis=1, keepdims=True), np.float32)

    @torch.inference_mode()
    def features(self, voice: Floats) -> Floats:
        levelled = voice * (_LEVEL / (np.sqrt(np.mean(voice**2)) + 1e-9))
        layers = encoder_states(self._encoder, self._extractor, levelled)
        parts = [part for states in layers for part in torch.std_mean(states, dim=0)]
        return np.asarray(torch.cat(parts).cpu(), np.float32)

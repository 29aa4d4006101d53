"""The vectors of the paper's two channels: a description's sentences, and whole frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from cueboard.core.hardware import Hardware
from cueboard.core.hub import SAFE_LOADING, ModelFiles, loading
from cueboard.core.records import Floats
from cueboard.media.frames import Frame


class DescriptionEncoder:
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        with loading(files, "a sentence encoder"):
            from sentence_transformers import SentenceTransformer  # takes seconds to import

            self._model = SentenceTransformer(
                str(files.folder),
                device=hardware.device,
                local_files_only=True,
                model_kwargs={"use_kernels": False},
            )

    def encode(self, text: str | list[str]) -> Floats:
        return np.asarray(self._model.encode(text, show_progress_bar=False), np.float32)


class PictureEncoder:
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        with loading(files, "a picture encoder"):
            self._processor: Any = transformers.AutoImageProcessor.from_pretrained(files.folder)
            model = transformers.AutoModel.from_pretrained(files.folder, **SAFE_LOADING)
            self._model: Any = model.to(hardware.device)

    @torch.inference_mode()
    def encode(self, frames: Sequence[Frame]) -> Floats:
        """The mean of the frames' class tokens."""
        images = [Image.fromarray(frame.pixels) for frame in frames]
        inputs = self._processor(images=images, return_tensors="pt").to(self._model.device)
        return np.asarray(self._model(**inputs).pooler_output.mean(dim=0).cpu(), np.float32)

"""Encoding a picture once, however many questions are asked about it."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image
from transformers.modeling_outputs import BaseModelOutputWithPooling

from cueboard.backbone.protocol import picture_key
from cueboard.core.recent import Recent

# Their encoders give one tensor a picture. Others add per-layer features and are left alone.
_ARCHITECTURES = frozenset({"smolvlm", "qwen2_5_vl"})
_CAPACITY = 256


class PictureMemory:
    def __init__(self, model: Any, image_processor: Any) -> None:
        self._encoder = model.base_model.get_image_features
        self._arguments = inspect.signature(self._encoder).parameters
        self._device = model.device
        self._image_processor = image_processor
        self._features = Recent(_CAPACITY)

    @staticmethod
    def suits(model: Any) -> bool:
        """Whether transformers still takes a picture's features in place of its pixels."""
        return (
            model.config.model_type in _ARCHITECTURES
            and hasattr(model.base_model, "get_image_features")
            and "mm_encoder_outputs" in inspect.signature(model.forward).parameters
        )

    def swap_pixels_for_features(self, inputs: Any, images: Sequence[Image.Image]) -> None:
        del inputs["pixel_values"]
        features: Any = [self._recall(image) for image in images]
        inputs["mm_encoder_outputs"] = {"image": BaseModelOutputWithPooling(pooler_output=features)}

    def _recall(self, image: Image.Image) -> Any:
        return self._features.get(picture_key(np.asarray(image)), lambda: self._encode(image))

    def _encode(self, image: Image.Image) -> Any:
        pixels = self._image_processor([[image]], return_tensors="pt").to(self._device)
        arguments = {name: value for name, value in pixels.items() if name in self._arguments}
        return self._encoder(**arguments, return_dict=True).pooler_output[0]

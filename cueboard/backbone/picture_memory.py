"""Encoding a picture once, however many questions are asked about it."""

import inspect
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from transformers.modeling_outputs import BaseModelOutputWithPooling

from cueboard.core.records import digest

# Their encoders give one tensor a picture. Others add per-layer features and are left alone.
ARCHITECTURES = frozenset({"smolvlm", "qwen2_5_vl"})
_CAPACITY = 256


class PictureMemory:
    def __init__(self, model: Any, image_processor: Any) -> None:
        self._encoder = model.base_model.get_image_features
        self._arguments = inspect.signature(self._encoder).parameters
        self._device = model.device
        self._image_processor = image_processor
        self._features: OrderedDict[str, torch.Tensor] = OrderedDict()

    def swap_pixels_for_features(self, inputs: Any, images: Sequence[Image.Image]) -> None:
        del inputs["pixel_values"]
        features: Any = [self._encode(image) for image in images]
        inputs["mm_encoder_outputs"] = {"image": BaseModelOutputWithPooling(pooler_output=features)}

    def _encode(self, image: Image.Image) -> torch.Tensor:
        key = digest(str(image.size), image.tobytes())
        if key not in self._features:
            pixels = self._image_processor([[image]], return_tensors="pt").to(self._device)
            arguments = {name: value for name, value in pixels.items() if name in self._arguments}
            self._features[key] = self._encoder(**arguments, return_dict=True).pooler_output[0]
            if len(self._features) > _CAPACITY:
                self._features.popitem(last=False)
        self._features.move_to_end(key)
        return self._features[key]

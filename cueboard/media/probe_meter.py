"""A face's actions without the landmarker: linear probes on DINOv2, which imitate its scores.

`scripts/tools/fit_face_probes.py` fits them. They have their own encoder, not the index's, which
the user may change and which takes twice as long over a face.
"""

import logging
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch

from cueboard.core.downloads import DownloadError
from cueboard.core.hardware import Hardware, find_hardware
from cueboard.core.hub import fetch, loading
from cueboard.core.records import Floats, digest
from cueboard.core.tapped import Tapped, pretrained
from cueboard.media.face_crop import Square, aligned
from cueboard.media.face_meter import Action, FaceMeasure, Marks
from cueboard.media.frames import Frame
from cueboard.media.observations import Box

log = logging.getLogger(__name__)

PROBES = Path(__file__).with_suffix(".npz")
_MODEL = "facebook/dinov2-small"
_DETAIL = 48  # pixels, as in the faces that the probes are fitted on
_PATCHES, _BANDS, _LAYERS = 8, 4, 4
_CLOSER, _LOWER = 0.87, 0.05  # a second view, in which a slight smile is larger
_NEVER = -1.0
# Lowered brows are left out, as the probe finds them in deep-set eyes.
MARKS: Mapping[Action, Marks] = {
    "smiling": Marks(absent=0.16, risen=0.38, present=0.38, rise=0.0, moving=0.7, sure=0.5),
    "brows_raised": Marks(absent=0.03, risen=0.6, present=0.8, rise=0.3),
    "eyes_closed": Marks(absent=0.09, risen=0.3, present=0.3, rise=0.0),
    "mouth_open": Marks(absent=_NEVER, risen=0.75, present=0.75, rise=0.0),
}
# Cosines to the mean face. Between them lie collars, but also profiles and drawn faces.
_LIKE_A_FACE, _WHOLE, _UNLIKE_A_FACE = 0.62, 0.5, 0.35
_CLEAR = 0.45
_TILTED = 18  # degrees, from which a face is levelled
_SMALLEST = 32  # pixels


class Encoding(NamedTuple):
    bands: Floats
    """What the probes read."""
    kind: Floats
    """A unit vector of what sort of thing is in the middle."""


class ProbeEncoder:
    def __init__(self, hardware: Hardware) -> None:
        with loading(files := fetch(_MODEL), "a DINOv2 model"):
            self._tapped = Tapped(pretrained(files, hardware), hardware)

    @torch.inference_mode()
    def encode(self, frame: Frame, face: Square, *, mirrored: bool = True) -> Encoding:
        """`mirrored` averages with the mirror image, which is steadier and takes longer."""
        grey = cv2.cvtColor(aligned(frame, face, 0, _DETAIL), cv2.COLOR_RGB2GRAY)
        side = _PATCHES * self._tapped.model.config.patch_size
        # Equalised, or a smile on dark skin or in shadow scores lower.
        large = cv2.resize(cv2.equalizeHist(grey), (side, side), interpolation=cv2.INTER_CUBIC)
        views = np.stack([large, large[:, ::-1]] if mirrored else [large])
        pixels = (torch.from_numpy(views).float() - 128) / 74
        found = self._tapped.model(self._tapped.put(pixels[:, None].expand(-1, 3, -1, -1)))
        layers = torch.stack(self._tapped.take()[-_LAYERS:])[:, :, 1:].float()
        bands = layers.unflatten(2, (_BANDS, -1)).mean(dim=(1, 3)).flatten()
        patches = found.last_hidden_state[:, 1:].float().unflatten(1, (_PATCHES, _PATCHES))
        middle = patches[:, 2:-1, 2:-2].mean(dim=(0, 1, 2))
        return Encoding(bands.cpu().numpy(), (middle / middle.norm()).cpu().numpy())


class ProbeMeter:
    """The encoder loads at the first face. Where it cannot be had either, nothing is measured."""

    name = "dinov2-probes"
    marks = MARKS
    follows = False

    def __init__(self, hardware: Hardware) -> None:
        self.revision = digest(PROBES.read_bytes())
        self._hardware, self._running = hardware, threading.Lock()
        with np.load(PROBES) as fitted:
            self._face, self._names = fitted["face"], fitted["names"].tolist()
            self._weights, self._intercepts = fitted["weights"].astype(float), fitted["intercepts"]

    def is_face(self, frame: Frame, box: Box) -> bool:
        """By its likeness to the mean face, which needs no examples of all that is not one."""
        seen = self._encode(frame, _square(box), mirrored=False)
        # A detector's box was picked for resembling a face, and a whole picture was not.
        is_whole = box[2] >= round(frame.pixels.shape[1] * frame.scale)
        return bool(seen and seen.kind @ self._face >= (_WHOLE if is_whole else _LIKE_A_FACE))

    def measure(self, frame: Frame, box: Box) -> FaceMeasure | None:
        seen = self._encode(frame, face := _square(box))
        if seen and seen.kind @ self._face < _UNLIKE_A_FACE:
            return None
        if not (seen and face.side / frame.scale >= _SMALLEST):
            return FaceMeasure({})
        if (tilt := 90 * self._scores(seen.bands)["tilt"]) >= _TILTED:
            # The probe cannot tell which way, and falls short of a large tilt.
            rolls = (face._replace(roll=way * 1.3 * tilt) for way in (1, -1))
            views = [(face, seen), *((one, self._encode(frame, one) or seen) for one in rolls)]
            face, seen = min(views, key=lambda view: self._scores(view[1].bands)["tilt"])
        closer = face._replace(y=face.y + _LOWER * face.side, side=_CLOSER * face.side)
        scores = self._scores((seen.bands + (self._encode(frame, closer) or seen).bands) / 2)
        return FaceMeasure({one: scores[one] for one in MARKS if scores["clear"] >= _CLEAR})

    def _scores(self, bands: Floats) -> dict[str, float]:
        values = np.clip(self._weights @ bands + self._intercepts, 0, 1)
        return dict(zip(self._names, values.tolist(), strict=True))

    def _encode(self, frame: Frame, face: Square, *, mirrored: bool = True) -> Encoding | None:
        with self._running:
            return self._encoder.encode(frame, face, mirrored=mirrored) if self._encoder else None

    @cached_property
    def _encoder(self) -> ProbeEncoder | None:
        # Readers call it from their own threads, which not every accelerator allows.
        on_cpu = self._hardware if self._hardware.device == "cpu" else find_hardware("cpu")
        try:
            return ProbeEncoder(on_cpu)
        except DownloadError:
            log.warning(
                "%s could not be downloaded, so only sure faces are found, and none measured.",
                _MODEL,
            )
            return None


def _square(box: Box) -> Square:
    """YuNet's boxes are tall, and take in the forehead."""
    return Square.of_box(box)._replace(side=(box[2] + box[3]) / 2)

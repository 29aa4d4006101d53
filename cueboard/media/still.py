"""A still picture, as one upright frame."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from cueboard.errors import ClipError, first_line
from cueboard.media.frames import LONGEST_SIDE, Frame
from cueboard.media.isolation import apart

MAX_MEGAPIXELS = 150
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")


def read_still(path: Path) -> Frame | None:
    """None if the file is not a picture. It goes by content, never by the name."""
    return apart(_read, path.absolute())


def _read(path: Path) -> Frame | None:
    if not path.is_file():
        return None
    too_large = ClipError(f"it is larger than the limit of {MAX_MEGAPIXELS} megapixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as stored:
            if stored.width * stored.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            image = ImageOps.exif_transpose(stored)
    except (UnidentifiedImageError, PermissionError):
        return None
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, SyntaxError, ValueError) as error:
        raise ClipError(f"the picture is damaged or cut short ({first_line(error)})") from error
    if image.mode.startswith("I;16"):  # Pillow would clip these levels instead of scaling them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    full_side, image = max(image.size), image.convert("RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return Frame(0.0, np.array(image), full_side / max(image.size))

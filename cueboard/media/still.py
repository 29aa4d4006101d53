"""A still picture, as one upright frame."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import get_file_mimetype, register_heif_opener

from cueboard.core.errors import ClipError, first_line
from cueboard.media.frames import LONGEST_SIDE, Frame
from cueboard.media.isolation import apart

MAX_MEGAPIXELS = 150
_DAMAGED = "the picture is damaged or cut short"
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "AVIF", "HEIF")


def read_still(path: Path) -> Frame | None:
    """None if the file is not a picture. It goes by content, never by the name."""
    return apart(_read, path.absolute())


def _read(path: Path) -> Frame | None:
    if not path.is_file():
        return None
    register_heif_opener()  # only in the decoder's process, so the caller's Pillow is as it was
    too_large = ClipError(f"it is larger than the limit of {MAX_MEGAPIXELS} megapixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as stored:
            if stored.width * stored.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            if stored.format == "HEIF" and _lacks_its_end(path):
                raise ClipError(_DAMAGED)
            image = ImageOps.exif_transpose(stored)
    except PermissionError:
        return None
    except UnidentifiedImageError as error:
        if get_file_mimetype(path):  # FFmpeg would take one of its tiles for a video
            raise ClipError(_DAMAGED) from error
        return None
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (EOFError, OSError, RuntimeError, SyntaxError, ValueError) as error:
        raise ClipError(f"{_DAMAGED} ({first_line(error)})") from error
    if image.mode.startswith("I;16"):  # Pillow would clip these levels instead of scaling them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    full_side, image = max(image.size), image.convert("RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return Frame(0.0, np.array(image), full_side / max(image.size))


def _lacks_its_end(heif: Path) -> bool:
    """libheif fills in missing tiles without a word. The box of data states its own size."""
    with heif.open("rb") as stream:
        end = 0
        while len(header := stream.read(16)) == 16:
            size = int.from_bytes(header[8:] if header[:4] == b"\0\0\0\1" else header[:4])
            if (end := end + size) > heif.stat().st_size or size < 8:
                return header[4:8] == b"mdat" and size >= 8
            stream.seek(end)
    return False

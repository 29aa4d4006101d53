"""Reading a user's text file, and replacing one of ours without a half-written moment."""

import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from charset_normalizer import from_bytes

from cueboard.errors import SetupError, first_line

log = logging.getLogger(__name__)

MAX_MEGABYTES = 500
# Offered every code page, the detector reads Excel's "café" as Baltic or Czech one time in four.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]


def read_text(path: Path, megabytes: int = MAX_MEGABYTES) -> str:
    try:
        if path.stat().st_size > megabytes * 1e6:
            raise SetupError(f"{path}: larger than the limit of {megabytes} MB; split it")
        return decode(path, path.read_bytes())
    except OSError as error:
        raise SetupError(f"{path}: cannot be read ({first_line(error)})") from error


def decode(path: Path, content: bytes) -> str:
    matches = from_bytes(content, cp_isolation=_ENCODINGS)
    # Many accents in a short text score better as Chinese, but hardly anything else is valid UTF-8.
    match = next((one for one in matches if one.encoding == "utf_8"), matches.best())
    if match is None:
        raise SetupError(f"{path}: not text in a known encoding; save it as UTF-8")
    if not (match.encoding.startswith("utf") or content.isascii()):
        log.warning(
            "%s is read as %s; if its text looks wrong, save it as UTF-8.", path, match.encoding
        )
    return str(match)


def printable(text: str) -> str:
    """File names may hold bytes that are not UTF-8, which JSON and SQLite refuse."""
    return text.encode(errors="backslashreplace").decode()


@contextmanager
def replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with replacing_bytes(path) as raw:
        stream = io.TextIOWrapper(raw, encoding, newline="")
        yield stream
        stream.detach()


@contextmanager
def replacing_bytes(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(f"{path}: cannot be written ({first_line(error)})") from error

"""Reading a user's text file, and replacing one of ours without a half-written moment."""

import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet

from cueboard.core.errors import SetupError, first_line

log = logging.getLogger(__name__)

MAX_MEGABYTES = 500


def read_text(path: Path, megabytes: int = MAX_MEGABYTES) -> str:
    try:
        if path.stat().st_size > megabytes * 1e6:
            raise SetupError(f"{path}: larger than the limit of {megabytes} MB; split it")
        return decode(path, path.read_bytes())
    except OSError as error:
        raise SetupError(f"{path}: cannot be read ({first_line(error)})") from error


def decode(path: Path, content: bytes) -> str:
    # By default it sees only the start, which may be all ASCII.
    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise SetupError(f"{path}: not text in a known encoding; save it as UTF-8")
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        raise SetupError(f"{path}: damaged or cut short as {encoding}; save it as UTF-8") from error
    if not (text.isascii() or encoding.lower().startswith(("utf-8", "utf-16", "utf-32"))):
        log.warning("%s is read as %s; if its text looks wrong, save it as UTF-8.", path, encoding)
    return text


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

"""A folder of text, Markdown and PDF files, as passages."""

import logging
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from pypdf import PdfReader

from cueboard.core.errors import SetupError, first_line, is_refusal_by
from cueboard.core.messages import few
from cueboard.core.textfile import printable, read_text
from cueboard.core.user_files import files_in
from cueboard.dialogue.reply.blocks import of_markdown, of_plain
from cueboard.dialogue.reply.passages import Passage, passages_of

log = logging.getLogger(__name__)

MAX_PASSAGES = 200_000
_TEXT_MEGABYTES, _PDF_MEGABYTES, _PDF_PAGES = 10, 200, 5_000
_MARKDOWN = (".md", ".markdown")
_SUFFIXES = (".txt", ".text", ".pdf", *_MARKDOWN)


def read_documents(folder: Path) -> list[Passage]:
    """A file that cannot be read is named, and the others are used."""
    if not folder.is_dir():
        raise SetupError(f"{folder}: no such folder")
    files = [path.relative_to(folder) for path in files_in(folder, _leave_out)]
    if others := [one.as_posix() for one in files if one.suffix.lower() not in _SUFFIXES]:
        log.warning("%s: not text, Markdown or PDF, so not read: %s", folder, few(others))
    passages: list[Passage] = []
    for file in (one for one in files if one.suffix.lower() in _SUFFIXES):
        try:
            own = [replace(one, file=printable(file.as_posix())) for one in _read(folder / file)]
        except SetupError as error:
            _leave_out(error)
            continue
        if not own:
            log.warning("%s: it holds no text, as a scan may not. It is left out.", folder / file)
        passages += own
        if len(passages) > MAX_PASSAGES:
            raise SetupError(f"{folder}: over the limit of {MAX_PASSAGES:,} sentences; use fewer")
    if not passages:
        raise SetupError(f"{folder}: it holds no readable text, Markdown or PDF file")
    return passages


def _leave_out(error: SetupError) -> None:
    log.warning("%s. It is left out.", error)


def _read(path: Path) -> Iterator[Passage]:
    if not path.is_file():
        raise SetupError(f"{path}: cannot be read (not a file)")
    if path.suffix.lower() == ".pdf":
        pages = [printable(page).strip().replace("\r", "") for page in _pages(path)]
        ends = list(accumulate(page.count("\n") + 1 for page in pages))
        for one in passages_of(of_plain("\n".join(pages))):  # a sentence may run over a page
            yield replace(one, page=1 + bisect_right(ends, one.block.line))
        return
    text = read_text(path, _TEXT_MEGABYTES).replace("\r\n", "\n").replace("\r", "\n")
    yield from passages_of((of_markdown if path.suffix.lower() in _MARKDOWN else of_plain)(text))


def _pages(path: Path) -> list[str]:
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its remarks name no file
    try:
        if path.stat().st_size > _PDF_MEGABYTES * 1e6:
            raise SetupError(f"{path}: larger than the limit of {_PDF_MEGABYTES} MB")
        if len(pages := PdfReader(path).pages) > _PDF_PAGES:
            raise SetupError(f"{path}: over the limit of {_PDF_PAGES:,} pages")
        return [page.extract_text() for page in pages]
    except Exception as error:  # a damaged file can raise anything
        if not (isinstance(error, OSError) or is_refusal_by(error, "pypdf")):
            raise
        raise SetupError(f"{path}: not a readable PDF ({first_line(error)})") from error

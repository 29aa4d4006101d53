"""The answer files of the MER challenges: 2025's .npz, and 2026's .zip with answer.csv."""

import csv
import io
import logging
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cueboard.core.errors import SetupError, first_line
from cueboard.core.textfile import MAX_MEGABYTES, decode, replacing_bytes
from cueboard.formats.table import Cells, Columns, as_text, parse_table

log = logging.getLogger(__name__)

SUBMISSION_SUFFIXES = (".npz", ".zip")
_ANSWERS = "answer.csv"
_CANDIDATES = 20_000


def write_submission(path: Path, labels: Mapping[str, Sequence[str]]) -> None:
    if path.suffix.lower() not in SUBMISSION_SUFFIXES:
        raise SetupError(f"{path}: end the name with -openset.npz for MER2025 or .zip for MER2026")
    if path.exists():
        raise SetupError(f"{path} would be overwritten; choose another --out")
    with replacing_bytes(path) as stream:
        if path.suffix.lower() == ".npz":
            items = [str(list(own)) for own in labels.values()]
            np.savez_compressed(stream, filenames=list(labels), fileitems=items, allow_pickle=False)
        else:
            table = io.StringIO()
            rows = ((as_text(name), as_text(",".join(own))) for name, own in labels.items())
            csv.writer(table, lineterminator="\n").writerows([("name", "openset"), *rows])
            with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(_ANSWERS, table.getvalue())
    if empty := sum(not own for own in labels.values()):
        log.warning("%d clips failed or are unread, and have no labels.", empty)
    if len(labels) != _CANDIDATES:
        log.warning("It holds %d clips; the challenges expect all %d.", len(labels), _CANDIDATES)


def read_submission(path: Path, columns: Columns) -> list[Cells]:
    with _opened(path) as archive:
        if path.suffix.lower() == ".zip":
            found = [name for name in archive.namelist() if Path(name).name.lower() == _ANSWERS]
            if len(found) != 1:
                raise SetupError(f"{path}: a submission holds one {_ANSWERS}")
            return parse_table(path, decode(path, archive.read(found[0])), columns)
        if not {"filenames.npy", "fileitems.npy"} <= set(archive.namelist()):
            raise SetupError(f"{path}: a submission holds the arrays `filenames` and `fileitems`")
        with np.load(path, allow_pickle=False) as arrays:
            names, items = (arrays[key].astype(str).tolist() for key in ("filenames", "fileitems"))
        if len(names) != len(items):
            raise SetupError(f"{path}: {len(names)} `filenames` but {len(items)} `fileitems`")
        return [{"name": name, "labels": item} for name, item in zip(names, items, strict=True)]


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MEGABYTES * 1e6:
                raise SetupError(f"{path}: unpacks to more than the limit of {MAX_MEGABYTES} MB")
            yield archive
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        pickled = "allow_pickle" in str(error)
        cause = "it holds pickled objects, which are never loaded; save arrays of strings"
        raise SetupError(
            f"{path}: cannot be read ({cause if pickled else first_line(error)})"
        ) from error

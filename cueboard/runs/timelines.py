"""Long recordings' timelines as one table, and as a WebVTT file each."""

import csv
import html
import re
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cueboard.core.records import digest
from cueboard.core.textfile import replacing
from cueboard.formats.subtitles import OWN_HEADER
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.runs.cells import TIMELINE_COLUMNS, written_row
from cueboard.runs.timeline_table import DRAFT

FOLDER = "timelines"

_UNFIT = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|^(?=(?:con|prn|aux|nul|(?:com|lpt)\d)\b)', re.I)
_LONGEST_NAME = 60


class Timelines:
    def __init__(self, run: Path, cleanup: ExitStack) -> None:
        self._run, self._cleanup = run, cleanup
        self._rows: csv.DictWriter[str] | None = None
        self.written: set[str] = set()

    def add(self, result: Prediction | Failure, path: Path | None) -> None:
        if not result.timeline:
            return
        if self._rows is None:
            table = self._cleanup.enter_context(replacing(self._run / DRAFT, "utf-8-sig"))
            self._rows = csv.DictWriter(table, TIMELINE_COLUMNS, extrasaction="ignore")
            self._rows.writeheader()
        self._rows.writerows(written_row(entry, path) for entry in result.timeline)
        with replacing(self._run / FOLDER / self._file_name(result.name)) as stream:
            stream.write(f"{OWN_HEADER}\n")
            stream.writelines(map(_cue, result.timeline))

    def _file_name(self, name: str) -> str:
        stem = _UNFIT.sub("_", name)[:_LONGEST_NAME]
        if stem != name or _folded(f"{stem}.vtt") in self.written:
            stem += f"-{digest(name)[:8]}"
        self.written.add(_folded(f"{stem}.vtt"))
        return f"{stem}.vtt"


@contextmanager
def writing_timelines(run: Path) -> Iterator[Timelines]:
    """Afterwards the table is a draft, and the WebVTT that it wrote for other inputs is gone."""
    with ExitStack() as cleanup:
        yield (timelines := Timelines(run, cleanup))
    with suppress(OSError):
        for path in (run / FOLDER).glob("*.vtt"):
            is_stale = _folded(path.name) not in timelines.written
            if is_stale and path.read_bytes().startswith(OWN_HEADER.encode()):
                path.unlink()


def _folded(name: str) -> str:
    """As macOS and Windows compare file names."""
    return unicodedata.normalize("NFD", name).casefold()


def _cue(entry: Prediction | Failure) -> str:
    voice = f"<v {_text(entry.speaker)}>" if entry.speaker else ""
    said = (
        f"[{', '.join(entry.labels)}] {entry.transcript}"
        if isinstance(entry, Prediction)
        else "[failed]"
    )
    return f"\n{_time(entry.start)} --> {_time(entry.end)}\n{voice}{_text(said)}\n"


def _text(text: str) -> str:
    return html.escape(" ".join(text.split()), quote=False)


def _time(seconds: float | None) -> str:
    minutes, thousandths = divmod(round((seconds or 0) * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"

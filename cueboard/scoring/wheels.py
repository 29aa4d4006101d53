"""The Emotion-Wheel tables of the MER challenges, and the groups in which they put a label."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cueboard.core.errors import SetupError, first_line, is_refusal_by
from cueboard.core.labels import Cell, normalise
from cueboard.core.records import digest
from cueboard.core.textfile import read_text
from cueboard.formats.table import Columns, parse_table

WHEELS = 5
LEVELS = ("level1", "level2")
Groups = tuple[str | None, ...]  # one for each wheel; None where it does not know the label

_FORMS = Columns({"name": ("name",), "format": ("format",)}, needed=("format",))


def official_labels(cell: Cell) -> tuple[str, ...]:
    """A cell as the official scorer reads it, quirks included, so that scores compare."""
    if isinstance(cell, str):
        cell = re.split("[,'\"]", cell.removeprefix("[").removesuffix("]"))
    return tuple(dict.fromkeys(filter(None, map(normalise, cell))))


class Wheels:
    """The tables in a user's `emotion_wheel` folder, under the rules of 2026."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise SetupError(f"{folder}: no such folder; give --wheels MERTools' emotion_wheel")
        self._wheels = [_read_wheel(folder / f"wheel{n + 1}.xlsx") for n in range(WHEELS)]
        synonyms = _read_synonyms(folder / "synonym.xlsx")
        self._wheel_words = {
            form: sorted(set().union(*(synonyms.get(base, ()) for base in bases)))
            for form, bases in _read_forms(folder / "format.csv").items()
        }
        self.hash = digest(repr(sorted(self._wheel_words.items())), repr(self._wheels))
        self._known: dict[tuple[str, int], Groups] = {}

    def words(self) -> list[str]:
        """The words printed on the wheels."""
        return sorted(set().union(*self._wheels))

    def groups(self, label: str, level: int = 0) -> Groups:
        """On each wheel, the group of the alphabetically first word that the label stands for."""
        if (label, level) not in self._known:
            words = self._wheel_words.get(normalise(label), [])
            self._known[label, level] = tuple(
                next((wheel[word][level] for word in words if word in wheel), None)
                for wheel in self._wheels
            )
        return self._known[label, level]

    def group_sets(self, labels: Iterable[str], level: int) -> list[set[str]]:
        each = [self.groups(label, level) for label in labels]
        return [{group for one in each if (group := one[wheel])} for wheel in range(WHEELS)]


def _read_wheel(path: Path) -> dict[str, tuple[str, str]]:
    """Each word's group at both levels."""
    header, *rows = _read_sheet(path)
    if not {"level1", "level2", "level3"} <= set(header):
        raise SetupError(f"{path}: its header must be level1, level2, level3")
    tree: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    centre = middle = rim = ""
    for row in (dict(zip(header, cells, strict=False)) for cells in rows):
        centre, middle = row.get("level1") or centre, row.get("level2") or middle
        rim = row.get("level3") or rim
        tree[centre][middle].append(rim)
    groups = {}
    for centre, branches in tree.items():  # a word that appears twice keeps its later place
        groups[centre] = (centre, min(branches))
        for middle, rims in branches.items():
            groups |= dict.fromkeys([middle, *rims], (centre, middle))
    return groups


def _read_synonyms(path: Path) -> dict[str, set[str]]:
    """The wheel words that each base word stands for."""
    header, *rows = _read_sheet(path)
    runs = [name.removeprefix("word_") for name in header if name.startswith("word_run")]
    if not runs:
        raise SetupError(f"{path}: it has no columns such as word_run1 and synonym_run1")
    cells = (dict(zip(header, row, strict=False)) for row in rows)
    return _pointing_to(
        (row.get(f"word_{run}", ""), row.get(f"synonym_{run}", "")) for row in cells for run in runs
    )


def _read_forms(path: Path) -> dict[str, set[str]]:
    """The base words of each inflected form."""
    table = parse_table(path, read_text(path), _FORMS)
    return _pointing_to(
        (normalise(_FORMS.text(row, "name")), _FORMS.text(row, "format")) for row in table
    )


def _pointing_to(lists: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """Each word, and each item of its list, points to that word."""
    targets = defaultdict(set)
    for word, listed in lists:
        for item in (word, *official_labels(listed)) if word else ():
            targets[item].add(word)
    return dict(targets)


def _read_sheet(path: Path) -> list[Sequence[str]]:
    from openpyxl import load_workbook  # slow to import

    def rows() -> Iterator[list[str]]:
        with path.open("rb") as stream:
            sheet = load_workbook(stream, read_only=True, data_only=True).worksheets[0]
            for row in sheet.iter_rows(values_only=True):
                yield [normalise(str(cell or "")) for cell in row]

    try:
        return [row for row in rows() if any(row)] or [[]]
    except Exception as error:  # openpyxl passes on the faults of its zip and XML readers
        if not (isinstance(error, OSError) or is_refusal_by(error, "openpyxl", "zipfile")):
            raise
        raise SetupError(f"{path}: cannot be read as a workbook ({first_line(error)})") from error

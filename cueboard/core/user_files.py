"""A user's files in a folder, without those that cueboard has written there."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from cueboard.core.errors import SetupError, first_line

REPORT_MARK, PROMPTS_MARK = ".cueboard-report", ".cueboard-prompts"

# cueboard fills these only when they are empty: a report, and a prompt set, which once had no mark.
_WHOLLY_OURS = ((REPORT_MARK,), (PROMPTS_MARK,), ("weights.json", "full"))
# A job may share its folder with recordings and documents.
_JOB_MARKS = ("run.sqlite", "index.sqlite", "track.sqlite", "answers.sqlite", "repair.json")
_JOB_SUFFIXES = (".sqlite", ".sqlite-wal", ".sqlite-shm", ".json", ".jsonl", ".csv")
_TIMELINES = "timelines"


def files_in(folder: Path, unlisted: Callable[[SetupError], None]) -> list[Path]:
    """In its subfolders too, and none that is hidden. `unlisted` hears of a folder that is shut."""

    def explain(error: OSError) -> None:
        unlisted(SetupError(f"{error.filename}: cannot be listed ({first_line(error)})"))

    return sorted(_walk(folder, explain))


def _walk(folder: Path, onerror: Callable[[OSError], None]) -> Iterator[Path]:
    seen, exported = {folder.resolve()}, dict[Path, tuple[str, ...]]()
    for name, folders, files in os.walk(folder, onerror=onerror, followlinks=True):
        parent, held = Path(name), {*folders, *files}
        visible, folders[:] = sorted(one for one in folders if not one.startswith(".")), []
        if parent != folder and any(map(held.issuperset, _WHOLLY_OURS)):
            continue
        for inner in visible:
            if (target := (parent / inner).resolve()) not in seen:  # links can form a loop
                seen.add(target)
                folders.append(inner)
        if held.intersection(_JOB_MARKS):
            exported |= {parent: _JOB_SUFFIXES, parent / _TIMELINES: (".vtt",)}
        ours = exported.get(parent, ())
        yield from (
            parent / one for one in files if not (one.startswith(".") or one.endswith(ours))
        )

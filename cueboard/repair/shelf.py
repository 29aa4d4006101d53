"""A repair folder's prompt sets and indexes: those on trial, and the two that it leaves."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cueboard import database
from cueboard.errors import SetupError, first_line
from cueboard.index import build
from cueboard.index.contents import Contents
from cueboard.index.entry import VOTING_CHANNELS
from cueboard.index.store import FORMAT, STARTER, IndexWriter, read_index_if_any
from cueboard.pipeline.prompt_set import PromptSet, write_prompts
from cueboard.repair.ledger import Ledger, is_repair
from cueboard.repair.state import START, State
from cueboard.runs.manifest import Row
from cueboard.settings import Settings

_LOCK = ".repair-lock"


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder / "work"
        self._own_index = folder / "index"

    def prompts(self, state: State) -> Path:
        """An isolated copy, so that a trial never touches the prompts that are in use."""
        write_prompts(state.texts, folder := self.work / "prompts" / state.id)
        return folder

    def index(self, name: str) -> Path:
        return self.work / "indexes" / name

    def stock(self, prompts: PromptSet, index: Contents | None, source: Path | str) -> None:
        """Keeps the starting state, so that undoing a patch does not need its source."""
        write_prompts(prompts.texts, self.work / "prompts" / START)
        self._publish(index, self.index(START))
        with database.writing(self._own_index, FORMAT) as own:
            if isinstance(source, Path):  # its clips' vectors let it be fitted again with more
                with database.reading(source, FORMAT) as theirs:
                    theirs.backup(own)
            IndexWriter(own).publish(index)
        if source == "starter" and index:
            shutil.copyfile(STARTER / "CREDITS.md", self.index(START) / "CREDITS.md")

    def start(self) -> State:
        return State(PromptSet(self.work / "prompts" / START).texts, START)

    def fit_index(
        self, name: str, rows: Sequence[Row], settings: Settings, *, alone: bool, show: bool
    ) -> Contents | None:
        """Of these rows and, unless `alone`, the starting index's own. None if none can be read."""
        if not FORMAT.file(self.index(name)).exists() or not self._is_whole(name):
            with database.writing(self._own_index, FORMAT) as connection:
                writer, keyed = IndexWriter(connection), build.keyed(rows)
                start = None if alone else read_index_if_any(self.index(START))
                inherited = writer.clips_of(start.catalogue) if start else []
                build.encode(keyed, VOTING_CHANNELS, writer, settings, show=show)
                clips = list(dict.fromkeys([*inherited, *keyed]))
                contents = build.fit(clips, writer) if writer.entries(list(keyed)) else None
            self._publish(contents, self.index(name))
        return read_index_if_any(self.index(name))

    def leave(self, ledger: Ledger) -> Ledger:
        """Puts the kept patches' state in `prompts` and `index`."""
        state, prompts = self.start().patched(ledger.kept), self.folder / "prompts"
        write_prompts(state.texts, prompts)
        every_name = self.start().patched(ledger.candidates).texts.keys()
        for dropped in every_name - state.texts.keys():
            (prompts / dropped).unlink(missing_ok=True)
        self._publish(read_index_if_any(self.index(state.index)), self._own_index)
        (self._own_index / "CREDITS.md").unlink(missing_ok=True)
        if (credits := self.index(state.index) / "CREDITS.md").exists():
            shutil.copyfile(credits, self._own_index / credits.name)
        return ledger.model_copy(update={"published": PromptSet(prompts).hash})

    def _is_whole(self, name: str) -> bool:
        try:
            read_index_if_any(self.index(name))
        except SetupError:
            return False
        return True

    @staticmethod
    def _publish(contents: Contents | None, folder: Path) -> None:
        with database.writing(folder, FORMAT) as connection:
            IndexWriter(connection).publish(contents)


@contextmanager
def opened_shelf(folder: Path) -> Iterator[Shelf]:
    try:
        ours = is_repair(folder) or (folder / _LOCK).exists()
        if folder.exists() and not ours and (not folder.is_dir() or any(folder.iterdir())):
            raise SetupError(
                f"{folder} is neither empty nor an earlier repair; choose another --out"
            )
        (folder / _LOCK).mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK / "lock", timeout=0):
            yield Shelf(folder)
    except Timeout as error:
        raise SetupError(f"{folder} is in use by another process; wait for it") from error
    except (OSError, sqlite3.Error) as error:
        raise SetupError(f"{folder}: cannot be written ({first_line(error)})") from error

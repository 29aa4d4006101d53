"""A repair folder's prompt sets and indexes: those on trial, and the two that it leaves."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cueboard.backbone.prompt_set import PromptSet, write_prompts
from cueboard.core.errors import SetupError
from cueboard.core.output_folder import OutputFolder, writing_to
from cueboard.core.settings import IndexSettings
from cueboard.formats import database
from cueboard.formats.manifest import Row
from cueboard.index.contents import Contents
from cueboard.index.store import FORMAT, STARTER, IndexWriter, read_index_if_any
from cueboard.repair.ledger import FILE
from cueboard.repair.state import START, State
from cueboard.runs import indexing as build
from cueboard.runs.store import reading_run
from cueboard.sources.registry import CHANNELS

log = logging.getLogger(__name__)

_CREDITS = "CREDITS.md"
_FOLDER = OutputFolder("repair", marks=(FILE, ".repair-lock"), lock=".repair-lock/lock")


class RepairStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder / "work"
        self._encoded = self.work / "encoded"
        self._too_long: set[str] = set()

    def prompts(self, state: State) -> Path:
        """An isolated set, so that a trial never touches the prompts that are in use."""
        write_prompts(state.texts, folder := self.work / "prompts" / state.id)
        return folder

    def index(self, name: str) -> Path:
        return self.work / "indexes" / name

    def stock(self, prompts: PromptSet, index: Contents | None, source: Path | str) -> None:
        """Keeps the starting state, so that undoing a patch does not need its source."""
        write_prompts(prompts.texts, self.work / "prompts" / START)
        self._publish(index, self.index(START))
        with database.writing(self._encoded, FORMAT) as own:
            if isinstance(source, Path):  # its clips' vectors let it be fitted again with more
                database.copy(source, FORMAT, own)
                writer = IndexWriter(own)
                writer.keep_only(writer.clips_of(index.catalogue) if index else [])
        if index:
            _copy_credits(source if isinstance(source, Path) else STARTER, self.index(START))

    def start(self) -> State:
        return State(PromptSet(self.work / "prompts" / START).texts, START)

    def hashes_of(self, prompts: PromptSet) -> Iterator[str]:
        """Those that its runs knew their prompts by, if it started from this set. They took in
        the built-in prompts of their day."""
        for run in (self.folder / "runs").glob("*/") if prompts.texts == self.start().texts else ():
            with reading_run(run) as stored:
                if provenance := stored.provenance():
                    yield provenance.prompts

    def fit_index(
        self, name: str, rows: Sequence[Row], settings: IndexSettings, *, alone: bool, show: bool
    ) -> Contents | None:
        """Of these rows and, unless `alone`, the starting index's own. None if none can be read."""
        if not self._is_whole(name):
            with database.writing(self._encoded, FORMAT) as connection:
                writer, keyed = IndexWriter(connection), build.keyed(rows)
                start = None if alone else read_index_if_any(self.index(START))
                inherited = writer.clips_of(start.catalogue) if start else []
                here = settings.model_copy(update={"ray": None})  # validation holds the workers
                voting = [name for name, channel in CHANNELS.items() if channel.is_fitted]
                left_out = build.encode(keyed, voting, writer, here, show=show)
                self._name_once(left_out.too_long)
                clips = list(dict.fromkeys([*inherited, *keyed]))
                contents = build.fit(clips, writer) if writer.entries(list(keyed)) else None
            self._publish(contents, self.index(name))
        return read_index_if_any(self.index(name))

    def leave(self, state: State) -> None:
        """Puts the state in `prompts` and `index`. The index holds no clip that it does not use."""
        prompts, index = self.folder / "prompts", self.folder / "index"
        write_prompts(state.texts, prompts)
        for dropped in PromptSet(prompts).texts.keys() - state.texts.keys():
            (prompts / dropped).unlink()
        contents = read_index_if_any(self.index(state.index))
        with TemporaryDirectory(dir=self.work) as draft:
            with database.writing(Path(draft), FORMAT) as connection:
                database.copy(self._encoded, FORMAT, connection)
                (writer := IndexWriter(connection)).publish(contents)
                writer.keep_only(writer.clips_of(contents.catalogue) if contents else [])
            index.mkdir(exist_ok=True)
            FORMAT.file(Path(draft)).replace(FORMAT.file(index))
        _copy_credits(self.index(state.index), index)

    def edited(self, *states: State) -> Path | None:
        """A part of `prompts` or `index` that is in none of these states, if there is one."""
        prompts, index = self.folder / "prompts", self.folder / "index"
        for name, text in PromptSet(prompts).texts.items():
            if all(state.texts.get(name) != text for state in states):
                return prompts / name
        folders = (index, *(self.index(state.index) for state in states))
        own, *ours = (one and one.summary.hash for one in map(read_index_if_any, folders))
        return None if own in ours else index

    def _name_once(self, too_long: Sequence[str]) -> None:
        """Each round's index leaves out those of the rounds before it again."""
        news = [name for name in too_long if name not in self._too_long]
        self._too_long.update(news)
        if advice := build.LeftOut(too_long=news).advice():
            log.warning("%s.", advice)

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


def _copy_credits(source: Path, target: Path) -> None:
    """The starter's terms go wherever its contents do."""
    if (source / _CREDITS).exists():
        shutil.copyfile(source / _CREDITS, target / _CREDITS)
    else:
        (target / _CREDITS).unlink(missing_ok=True)


@contextmanager
def writing_repair(folder: Path) -> Iterator[RepairStore]:
    with _FOLDER.claimed(folder), writing_to(folder), database.stopping(str(folder)):
        yield RepairStore(folder)

"""The Python API for conversations."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from cueboard.api.runs import Run
from cueboard.core.concurrency import KeptOpen, wait_for
from cueboard.core.errors import ClipError, SetupError
from cueboard.core.paths import AnyPath, as_path
from cueboard.core.roles import TRACKER
from cueboard.core.settings import (
    ReplySettings,
    TrackSettings,
)
from cueboard.core.textfile import printable
from cueboard.core.turns import Turn
from cueboard.dialogue.reply.log import add_to_log
from cueboard.dialogue.reply.records import Debate, Reply
from cueboard.dialogue.track.emotions import AT_REST, Levels
from cueboard.dialogue.track.persona import Persona, read_persona
from cueboard.dialogue.track.records import TurnState
from cueboard.dialogue.track.store import TrackSummary, reading_track
from cueboard.pipeline.config import load_settings


class Track:
    """A track folder. Iterating gives the states, a dialogue at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Track({str(self.folder)!r})"

    def __iter__(self) -> Iterator[TurnState]:
        with reading_track(self.folder) as store:
            yield from store.states()

    @property
    def summary(self) -> TrackSummary:
        with reading_track(self.folder) as store:
            return store.summary()


def track(
    source: AnyPath | Run,
    out: AnyPath,
    *,
    persona: Persona | AnyPath | None = None,
    limit: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Track:
    """Follow each speaker of a manifest or a run into the folder `out`, or resume doing so.

    With a `persona`, that character is followed instead, and replies to each turn.
    """
    settings, played = (
        load_settings(TrackSettings, options),
        None if persona is None else _persona(persona),
    )
    from cueboard.dialogue.track.transcript import read_dialogues  # imports the media libraries

    given = source.folder if isinstance(source, Run) else as_path(source)
    dialogues = read_dialogues(given, limit, speakers_needed=played is None)
    from cueboard.dialogue.track import job  # imports torch

    folder = as_path(out).absolute()
    wait_for(job.track(dialogues, played, folder, settings, show_progress=progress))
    return Track(folder)


def open_track(folder: AnyPath) -> Track:
    with reading_track(as_path(folder).absolute()) as store:
        return Track(store.folder)


class Character(KeptOpen):
    """A persona to talk to, turn by turn."""

    def __init__(self, persona: Persona | AnyPath, **options: Any) -> None:
        super().__init__()
        self.persona, settings, self._turns = (
            _persona(persona),
            load_settings(TrackSettings, options),
            0,
        )
        from cueboard.dialogue.models import DialogueModels  # imports torch
        from cueboard.dialogue.track.conversation import Conversation

        async def start() -> Conversation:
            await (models := DialogueModels(settings, self._cleanup)).open(TRACKER)
            return Conversation(models, "", self.persona)

        self._conversation = self._start(start)

    @property
    def state(self) -> Levels:
        return dict(self._conversation.states.get(self.persona.name, AT_REST))

    def respond(self, text: str, speaker: str = "User") -> TurnState:
        """Its change on hearing that, with its `reply`."""
        if not (words := printable(text.strip())):
            raise ClipError("the turn is empty")
        turn = Turn(turn=self._turns + 1, speaker=speaker, text=words)
        found = self._run(lambda: self._conversation.respond(turn, None, aloud=True))
        self._turns += 1
        return found


class Chat(KeptOpen):
    """A conversation with the council. With `docs` it answers from that folder alone."""

    def __init__(
        self, docs: AnyPath | None = None, log: AnyPath | None = None, **options: Any
    ) -> None:
        super().__init__()
        settings, self._log = (
            load_settings(ReplySettings, options),
            None if log is None else as_path(log),
        )
        from cueboard.dialogue.reply.documents import read_documents

        passages = None if docs is None else read_documents(as_path(docs))
        if self._log:
            add_to_log(self._log, None)
        from cueboard.dialogue.models import DialogueModels  # imports torch
        from cueboard.dialogue.reply.council import Council, open_document_search

        async def start() -> Council:
            models = DialogueModels(settings, self._cleanup)
            return Council(
                models, await open_document_search(passages, models) if passages else None
            )

        self._council = self._start(start)

    def send(
        self,
        message: str | Path,
        pictures: Iterable[AnyPath] = (),
        watcher: Callable[[Debate], None] | None = None,
    ) -> Reply:
        """A `Path` is a recording. `watcher` is told the debate so far after each round."""
        files = [
            as_path(one) for one in ([pictures] if isinstance(pictures, str | Path) else pictures)
        ]
        exchange = self._run(lambda: self._council.answer(message, files, watcher))
        try:
            if self._log:
                add_to_log(self._log, exchange)
        except SetupError as error:  # the reply is worth more than its record
            logging.getLogger(__name__).warning("%s", error)
        return exchange.reply


def reply(
    message: str | Path,
    *,
    pictures: Iterable[AnyPath] = (),
    docs: AnyPath | None = None,
    log: AnyPath | None = None,
    **options: Any,
) -> Reply:
    """The council's reply to one message. For several, `Chat` loads its models only once."""
    with Chat(docs, log, **options) as chat:
        return chat.send(message, pictures)


def _persona(given: Persona | AnyPath) -> Persona:
    return given if isinstance(given, Persona) else read_persona(as_path(given))

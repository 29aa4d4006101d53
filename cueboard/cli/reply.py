"""`cueboard reply`."""

import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cueboard.api.conversations import Chat
from cueboard.cli import options
from cueboard.core.errors import ClipError, OutageError
from cueboard.core.paths import as_path
from cueboard.dialogue.reply.records import Debate
from cueboard.formats.suffixes import MEDIA_SUFFIXES, STILL_SUFFIXES
from cueboard.pipeline.config import Options
from cueboard.report.talk import latest_step, reply_text
from cueboard.runs.export import json_line

log = logging.getLogger(__name__)


def command(
    message: Annotated[
        str | None, Argument(metavar="[MESSAGE]", help="Words or a recording; without, a chat.")
    ] = None,
    docs: Annotated[
        Path | None, Option(metavar="DIR", help="Answer only from this text, Markdown and PDF.")
    ] = None,
    picture: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Send it with the first message.")
    ] = None,
    log_file: Annotated[
        Path | None, Option("--log", metavar="FILE", help="Add each exchange to it, as JSON Lines.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print each reply as one object.")] = False,
    prompts: options.Prompts = None,
    model: options.Model = None,
    text_model: options.TextModel = None,
    server: options.Server = None,
    config: options.Config = None,
) -> None:
    """Reply to a message from a council of five emotions, or from documents."""
    chatting, width, pictures, failed = message is None, options.text_width(), picture or [], False

    def show(debate: Debate) -> None:
        typer.echo("\n".join(latest_step(debate, width)), err=as_json or not chatting)

    chosen = Options(
        model=model, text_model=text_model, server=server, prompts=prompts, config=config
    )
    with Chat(docs, log_file, **chosen) as chat:
        for line in _typed() if message is None else [message]:
            given = _understood(line)
            if isinstance(given, Path) and given.suffix.lower() in STILL_SUFFIXES:
                pictures = [*pictures, given]
                given = ""
            sent, pictures = pictures, []
            try:
                reply = chat.send(given, sent, show)
            except (ClipError, OutageError) as error:
                if not chatting:
                    raise
                log.error("cueboard: %s", error)
                failed = True
            else:
                gap = "\n" * chatting
                text = f"{gap}{reply_text(reply, width, asides=chatting)}\n{gap}"
                typer.echo(json_line(reply) if as_json else text, nl=False)
    raise typer.Exit(1 if failed else 0)


def _typed() -> Iterator[str]:
    if at_terminal := sys.stdin.isatty():
        log.info("Type a message, or the path of a recording or picture. /quit ends the chat.")
    while True:
        if at_terminal:
            typer.echo("You: ", nl=False, err=True)
        line = sys.stdin.buffer.readline().decode(sys.stdin.encoding, "replace")
        if not line or line.strip().lower() in ("/quit", "/exit"):
            return
        if line.strip():
            yield line


def _understood(line: str) -> str | Path:
    """The name of a recording or picture is that file, also if a terminal has put it in quotes."""
    path = as_path(line.strip().strip("'\""))
    named = os.path.isfile(path) or len(line.split()) == 1  # noqa: PTH113  (never raises)
    return path if named and path.suffix.lower() in MEDIA_SUFFIXES and "://" not in line else line

"""`cueboard track`."""

import logging
from pathlib import Path
from typing import Annotated, cast, get_args

import typer
from typer import Argument, Option

from cueboard import api
from cueboard.cli import options
from cueboard.core.settings import Stage
from cueboard.dialogue.track.store import STATES, reading_track
from cueboard.report.talk import dialogue_text, summary_text

log = logging.getLogger(__name__)

_PRINTED_STATES = 30


def command(
    source: Annotated[Path, Argument(metavar="MANIFEST|RUN", help="A transcript, or a run.")],
    out: Annotated[Path, Option(metavar="DIR", help="The track folder; give it again to resume.")],
    persona: Annotated[
        Path | None, Option(metavar="FILE", help="A character to play, which replies to each turn.")
    ] = None,
    skip: Annotated[
        list[str] | None,
        Option(metavar="STAGE", help=f"Switch off any of: {', '.join(get_args(Stage))}."),
    ] = None,
    revisions: Annotated[
        int | None, Option(metavar="N", help="How often the critic may send work back. Default: 1.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Read the first N rows.")] = None,
    prompts: options.Prompts = None,
    model: options.Model = None,
    text_model: options.TextModel = None,
    server: options.Server = None,
    config: options.Config = None,
) -> None:
    """Follow each speaker's emotions through a conversation."""
    stages = [one.strip().lower() for given in skip or () for one in given.split(",")]
    tracked = api.track(
        source,
        out,
        persona=persona,
        limit=limit,
        skip=cast(list[Stage], stages) or None,
        revisions=revisions,
        prompts=prompts,
        model=model,
        text_model=text_model,
        server=server,
        config=config,
    )
    summary = tracked.summary
    if summary.states <= _PRINTED_STATES:
        with reading_track(tracked.folder) as store:
            typer.echo(
                "\n\n".join(dialogue_text(d, options.text_width()) for d in store.dialogues())
            )
    if summary.malformed:
        log.warning("%d model answers were malformed.", summary.malformed)
    log.info("%s Results: %s", summary_text(summary), out / STATES)
    raise typer.Exit(1 if summary.failed else 0)

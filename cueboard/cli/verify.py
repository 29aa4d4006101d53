"""`cueboard verify`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cueboard import api
from cueboard.cli.options import Config, Model, MovedTo, Server, TextModel, WheelsFolder, text_width
from cueboard.core.settings import Entailer
from cueboard.report.inspection import blame_text
from cueboard.report.unread import blame_as_shown
from cueboard.runs.export import json_line
from cueboard.runs.store import reading_run

log = logging.getLogger(__name__)


def command(
    run: Annotated[Path, Argument(metavar="RUN", help="The findings are stored in it.")],
    gold: Annotated[
        list[Path] | None,
        Option(metavar="MANIFEST", help="The true labels. Only wrong answers are then audited."),
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="With --gold, audit the right answers too.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print a line for each audited clip.")] = False,
    entailment: Annotated[
        Entailer | None, Option(help="What tests the description's claims. Default: nli.")
    ] = None,
    moved_to: MovedTo = None,
    index: Annotated[
        Path | None, Option(metavar="DIR", help="The run's index, if it has moved.")
    ] = None,
    wheels: WheelsFolder = None,
    model: Model = None,
    text_model: TextModel = None,
    server: Server = None,
    config: Config = None,
) -> None:
    """Check every citation against the signal, and blame the component at fault."""
    blame = api.verify(
        run,
        gold,
        everything=everything,
        moved_to=moved_to,
        config=config,
        entailment=entailment,
        index=index,
        wheels=wheels,
        model=model,
        text_model=text_model,
        server=server,
    )
    if as_json:
        for audit in api.open_run(run).audits():
            typer.echo(json_line(audit), nl=False)
    else:
        with reading_run(api.open_run(run).folder) as store:
            typer.echo(blame_text(blame_as_shown(store) or blame, text_width()))
    log.info("See one clip with `cueboard inspect %s NAME`, or all with `cueboard report`.", run)
    raise typer.Exit(1 if blame.lost else 0)

"""`cueboard report`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cueboard import api
from cueboard.cli.options import MovedTo

log = logging.getLogger(__name__)


def command(
    run: Annotated[Path, Argument(metavar="RUN", help="A run, a repair or a track.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or an earlier report.")],
    no_media: Annotated[
        bool, Option("--no-media", help="Leave out all sound and pictures.")
    ] = False,
    moved_to: MovedTo = None,
) -> None:
    """Write pages about a run that open from disk, with a copy of what it read."""
    report = api.write_report(run, out, media=not no_media, moved_to=moved_to)
    if report.lost:
        log.warning(
            "%d recordings have moved or changed and are not shown; --moved-to DIR looks for them.",
            report.lost,
        )
    log.info("Open %s", out / report.index.name)
    raise typer.Exit(1 if report.lost else 0)

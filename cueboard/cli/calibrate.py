"""`cueboard calibrate`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cueboard import api
from cueboard.cli.options import Gold
from cueboard.report.fits import calibration_text

log = logging.getLogger(__name__)


def command(
    run: Annotated[Path, Argument(metavar="RUN", help="A `full` or `quick` run.")],
    gold: Gold,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the prompt set.")],
    prompts: Annotated[
        Path | None, Option(metavar="DIR", help="The run's prompts, if they have moved.")
    ] = None,
) -> None:
    """Measure how much each model and channel deserves to count."""
    typer.echo(calibration_text(api.calibrate(run, gold, out, prompts=prompts)))
    log.info("Use it with `cueboard run --prompts %s`.", out)

"""`cueboard eval`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cueboard import api
from cueboard.cli.options import Config, Gold, WheelsFolder
from cueboard.report.scores import cautions, scores_text

log = logging.getLogger(__name__)


def command(
    answers: Annotated[
        Path,
        Argument(metavar="RUN|CSV", help="A run, a table of names and labels, or a submission."),
    ],
    gold: Gold,
    against: Annotated[
        Path | None, Option(metavar="RUN|CSV", help="Another system, compared clip by clip.")
    ] = None,
    wheels: WheelsFolder = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    config: Config = None,
) -> None:
    """Score answers against gold labels."""
    result = api.evaluate(answers, gold, against=against, wheels=wheels, config=config)
    typer.echo(result.model_dump_json() if as_json else scores_text(result))
    if as_json and result.matching == "lexicon":
        log.info("Synonyms are matched by cueboard's own small lexicon, as --wheels is not given.")
    for caution in cautions(result):
        log.warning("%s", caution)

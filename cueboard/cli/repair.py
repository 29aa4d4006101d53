"""`cueboard repair` and `cueboard undo`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cueboard import api
from cueboard.cli import options
from cueboard.core.settings import Routing
from cueboard.report.ledger import ledger_text, outcome
from cueboard.runs.export import json_line

log = logging.getLogger(__name__)


def command(
    train: Annotated[list[Path], Option(metavar="MANIFEST", help="Failures are drawn from these.")],
    dev: Annotated[list[Path], Option(metavar="MANIFEST", help="Patches are judged on these.")],
    out: Annotated[Path, Option(metavar="DIR", help="The repair folder; give it again to resume.")],
    test: Annotated[
        list[Path] | None, Option(metavar="MANIFEST", help="Scored at the start and the end.")
    ] = None,
    routing: Annotated[Routing | None, Option(help="Default: targeted.")] = None,
    rounds: Annotated[int | None, Option(metavar="N", help="Default: 3.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the record as one object.")] = False,
    method: options.MethodName = None,
    index: options.Index = None,
    prompts: options.Prompts = None,
    labels: options.Labels = None,
    speaker_baseline: options.SpeakerBaseline = False,
    speakers: options.Speakers = None,
    no_context: options.NoContext = False,
    wheels: options.WheelsFolder = None,
    limit: Annotated[int | None, Option(metavar="N", help="Use the first N training rows.")] = None,
    model: options.Model = None,
    text_model: options.TextModel = None,
    server: options.Server = None,
    ray: options.Ray = None,
    config: options.Config = None,
) -> None:
    """Patch the components that are blamed most, and keep what validation supports."""
    ledger = api.repair(
        train,
        dev,
        out,
        test=test,
        limit=limit,
        routing=routing,
        rounds=rounds,
        config=config,
        method=method,
        index=index,
        prompts=prompts,
        labels=labels,
        speaker_baseline=speaker_baseline or None,
        speakers=speakers,
        context=False if no_context else None,
        wheels=wheels,
        model=model,
        text_model=text_model,
        server=server,
        ray=ray,
    )
    if as_json:
        typer.echo(json_line(ledger), nl=False)
        log.info("%s", outcome(ledger))
    else:
        typer.echo(ledger_text(ledger, options.text_width()))
    log.info("Use it with `cueboard run --prompts %s --index %s`.", out / "prompts", out / "index")
    raise typer.Exit(1 if ledger.failed else 0)


def undo(
    folder: Annotated[Path, Argument(metavar="DIR", help="A finished repair.")],
    patch: Annotated[int, Argument(metavar="PATCH", help="Its number, as `inspect DIR` shows it.")],
) -> None:
    """Take a patch out of a repair's prompts and index."""
    ledger = api.undo(folder, patch)
    undone = ", ".join(str(one.id) for one in ledger.candidates if one.undone)
    log.info("Undone so far: %s. %s", undone, outcome(ledger))

"""`cueboard run`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cueboard import api
from cueboard.cli.options import (
    Config,
    Index,
    Labels,
    MethodName,
    Model,
    NoContext,
    Prompts,
    Ray,
    Server,
    SpeakerBaseline,
    Speakers,
    TextModel,
    WheelsFolder,
    text_width,
)
from cueboard.report.card import card
from cueboard.runs.timelines import FOLDER

log = logging.getLogger(__name__)


def command(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Recordings, folders or manifests.")
    ],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder; give it again to resume.")],
    method: MethodName = None,
    index: Index = None,
    prompts: Prompts = None,
    labels: Labels = None,
    speaker_baseline: SpeakerBaseline = False,
    speakers: Speakers = None,
    no_context: NoContext = False,
    wheels: WheelsFolder = None,
    limit: Annotated[int | None, Option(metavar="N", help="Read the first N inputs.")] = None,
    model: Model = None,
    text_model: TextModel = None,
    server: Server = None,
    ray: Ray = None,
    config: Config = None,
) -> None:
    """Label and describe each clip, with cited evidence."""
    run = api.run(
        inputs,
        out,
        limit=limit,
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
    summary = run.summary
    if len(run) == 1 and summary.ok:
        typer.echo(card(run.predictions[0], text_width()))
    if summary.malformed:
        calls = sum(cost.calls for stage, cost in summary.cost.items() if stage != "bias")
        log.warning("%d of %d model answers were malformed.", summary.malformed, calls)
    log.info("%d ok, %d failed. Results: %s", summary.ok, summary.failed, out / "predictions.jsonl")
    if summary.timeline:
        log.info("Timelines: %s, and as WebVTT in %s", out / summary.timeline, out / FOLDER)
    if summary.failed_segments:
        log.warning(
            "%d segments failed, and are left out of their recordings' answers. "
            "Run the same command again to retry them.",
            summary.failed_segments,
        )
    raise typer.Exit(1 if summary.failed or summary.failed_segments else 0)

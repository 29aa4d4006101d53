"""`cueboard index build`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cueboard import api
from cueboard.cli.options import Config, Ray
from cueboard.core.messages import few
from cueboard.report.fits import index_text

log = logging.getLogger(__name__)

app = typer.Typer(help="Labelled precedent for `run --index`.", no_args_is_help=True)


@app.command()
def build(
    manifests: Annotated[
        list[Path], Argument(metavar="MANIFEST...", help="Rows with labels or descriptions.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The index folder; give it again to resume.")],
    limit: Annotated[int | None, Option(metavar="N", help="Index the first N rows.")] = None,
    ray: Ray = None,
    config: Config = None,
) -> None:
    """Index labelled clips, and learn how far voice, face and words tell their labels."""
    report = api.build_index(manifests, out, limit=limit, ray=ray, config=config)
    too_long = set(report.too_long)  # those are named already, with their cause
    if passed_over := [name for name in report.passed_over if name not in too_long]:
        log.warning(
            "Passed over %d rows with no label or description, or nothing to encode: %s",
            len(passed_over),
            few(passed_over),
        )
    typer.echo(index_text(report.summary))
    log.info("%d indexed, %d failed: %s", report.summary.entries, len(report.failed), out)
    raise typer.Exit(1 if report.failed else 0)

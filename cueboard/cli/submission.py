"""`cueboard submission`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cueboard import api


def command(
    run: Annotated[Path, Argument(metavar="RUN", help="A run of the challenge's candidates.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="NAME-openset.npz for MER2025, NAME.zip for MER2026.")
    ],
) -> None:
    """Write a run's labels as a MER challenge's answer file."""
    api.write_submission(run, out)

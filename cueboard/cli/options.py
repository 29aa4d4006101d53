"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Config = Annotated[Path | None, Option(metavar="FILE", help="Settings in TOML.")]
Gold = Annotated[
    list[Path], Option(metavar="MANIFEST", help="The true labels; repeat it for several files.")
]
WheelsFolder = Annotated[
    Path | None, Option(metavar="DIR", help="The Emotion-Wheel tables of the MER challenges.")
]

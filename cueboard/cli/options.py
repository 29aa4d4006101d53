"""The options that several commands share."""

import shutil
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
Model = Annotated[
    str | None, Option(metavar="ID", help="A model id or folder. Default: by free memory.")
]
TextModel = Annotated[
    str | None, Option(metavar="ID", help="The model for roles that see no pictures.")
]
Server = Annotated[
    str | None,
    Option(metavar="URL", help="An OpenAI-compatible server; its key is CUEBOARD_API_KEY."),
]
MovedTo = Annotated[
    Path | None, Option(metavar="DIR", help="Where to look for recordings that have moved.")
]


def text_width() -> int:
    return min(100, shutil.get_terminal_size((100, 0)).columns)

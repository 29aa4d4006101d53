"""The options that several commands share."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Option

from cueboard.core import settings

Config = Annotated[Path | None, Option(metavar="FILE", help="Settings in TOML.")]
Gold = Annotated[
    list[Path], Option(metavar="MANIFEST", help="The true labels; repeat it for several files.")
]
WheelsFolder = Annotated[
    Path | None, Option(metavar="DIR", help="The Emotion-Wheel tables of the MER challenges.")
]
MethodName = Annotated[settings.MethodName | None, Option(help="Default: full.")]
Index = Annotated[
    str | None, Option(metavar="DIR|none", help="From `index build`. Default: the starter index.")
]
Prompts = Annotated[
    Path | None, Option(metavar="DIR", help="Prompt files that replace the built-in ones.")
]
Labels = Annotated[str | None, Option(metavar="A,B,C", help="Answer only with these labels.")]
SpeakerBaseline = Annotated[
    bool, Option("--speaker-baseline", help="Read each voice against its speaker's mean.")
]
NoContext = Annotated[
    bool, Option("--no-context", help="Read each turn without the ones before it.")
]
Speakers = Annotated[
    int | None, Option(metavar="N", help="How many speak in a long recording. Default: a guess.")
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
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Ray cluster to read the clips on, or `auto`.")
]
MovedTo = Annotated[
    Path | None, Option(metavar="DIR", help="Where to look for recordings that have moved.")
]


def text_width() -> int:
    return min(100, shutil.get_terminal_size((100, 0)).columns)

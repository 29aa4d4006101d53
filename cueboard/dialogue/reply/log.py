"""The saved log: a line of JSON for each message, added as it is answered."""

import os
import re
from pathlib import Path

from cueboard.core.errors import SetupError, first_line
from cueboard.dialogue.reply.records import Exchange
from cueboard.runs.export import json_line

_MARK = re.compile(rb'{"format":\d+,"message":')


def add_to_log(path: Path, exchange: Exchange | None) -> None:
    """With None it only checks that it could."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as stream:
            stream.seek(0)
            if (opening := stream.read(40)) and not _MARK.match(opening):
                raise SetupError(f"{path} is not a log of replies; choose another --log")
            if exchange:
                stream.seek(-bool(opening), os.SEEK_END)
                torn = stream.read(1) not in (b"", b"\n")  # by a kill or a full disk
                stream.write(b"\n" * torn + json_line(exchange).encode())
    except OSError as error:
        raise SetupError(f"{path}: cannot be written ({first_line(error)})") from error

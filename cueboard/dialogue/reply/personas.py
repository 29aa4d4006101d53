"""The council's members, as `personas.toml` states them."""

import tomllib
from pathlib import Path

from cueboard.core.records import Record


class Member(Record):
    name: str
    nature: str
    opening: str
    closing: str
    """The first words of its first and last answers. Without them a small model's Fear is merry."""


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
MEMBERS = tuple(Member(name=name, **fields) for name, fields in _TABLE.items())

"""A character, as a file describes it."""

import json
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError

from cueboard.dialogue.track.emotions import AT_REST, EMOTIONS, HIGHEST, LOWEST, STEP, Levels
from cueboard.errors import SetupError, first_line
from cueboard.records import Record
from cueboard.textfile import printable, read_text

_MOST_CHARACTERS = 4_000
_NAMED = re.compile(
    r"\A\s*(?:#+[ \t]*(?:name:)?|name[ \t]*[:=])[ \t]*(\S.{0,39}?)[ \t]*$", re.I | re.M
)
_INTRODUCED = re.compile(r"\A\s*(?:You are|I am) ([A-Z][\w'-]+(?: [A-Z][\w'-]+)?)[,.]")


def _whole_state(given: Levels) -> Levels:
    if unknown := given.keys() - set(EMOTIONS):
        raise ValueError(f"{min(unknown)!r} is not one of {', '.join(EMOTIONS)}")
    return {**AT_REST, **{one: round(level / STEP) * STEP for one, level in given.items()}}


class Persona(Record):
    name: str = Field("Persona", min_length=1, max_length=80)
    description: str = Field(min_length=1, max_length=_MOST_CHARACTERS)
    state: Annotated[
        dict[str, Annotated[float, Field(ge=LOWEST, le=HIGHEST)]], AfterValidator(_whole_state)
    ] = Field(default_factory=lambda: dict(AT_REST))
    """Before the first turn."""


def read_persona(path: Path) -> Persona:
    """TOML or JSON with those fields, where any other key adds to the description; or prose."""
    text, suffix = read_text(path, megabytes=1).strip(), path.suffix.lower()
    try:
        if suffix in (".toml", ".json"):
            fields = _fields((tomllib.loads if suffix == ".toml" else json.loads)(text))
        else:
            named = _NAMED.match(text := "\n".join(text.splitlines())) or _INTRODUCED.match(text)
            fields = {"description": " ".join(text.split())} | ({"name": named[1]} if named else {})
        return Persona.model_validate(fields)
    except (ValueError, ValidationError, RecursionError) as error:
        raise SetupError(f"{path}: not a usable persona ({first_line(error)})") from error


def _fields(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError("it must be an object with a `description`")
    given = {key.strip().lower(): value for key, value in table.items()}
    fields = {key: given.pop(key) for key in ("name", "state") if key in given}
    if isinstance(state := fields.get("state"), dict):
        fields["state"] = {key.strip().lower(): level for key, level in state.items()}
    told = [_told(given.pop("description", "")), _told(given)]
    return fields | {"description": printable(" ".join(" ".join(told).split()))}


def _told(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}: {_told(one).rstrip('.')}." for key, one in value.items())
    return ", ".join(map(_told, value)) if isinstance(value, list) else str(value)

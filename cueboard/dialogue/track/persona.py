"""A character, as a file describes it."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, Field

from cueboard.core.errors import SetupError, first_line
from cueboard.core.records import Record
from cueboard.core.textfile import printable, read_text
from cueboard.dialogue.track.emotions import AT_REST, EMOTIONS, HIGHEST, LOWEST, STEP, Levels

_MOST_CHARACTERS = 4_000
_DEEPEST = 3
_NAME = r"((?:(?:Dr|Mrs?|Ms|Prof)\. )?[^\W\da-z][\w'-]+(?: [^\W\da-z][\w'-]+){0,2})"
_NAMINGS = (  # the surest first
    re.compile(r"""^[ \t#*_-]*name[*_ ]*[:=][*_ \t"']*(\S.{0,39}?)[*_ \t"']*$""", re.I | re.M),
    re.compile(rf"^(?:You are|I am|My name is) {_NAME}[,.]", re.M),
    re.compile(rf"\A(?!He |She |It |This |The ){_NAME}(?: is|,) an? "),
    re.compile(r"\A#+ *(\S.{0,39}?) *$", re.M),
)
_PARSERS: dict[str, Callable[[str], Any]] = {
    ".toml": tomllib.loads,
    ".json": json.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
}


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
    """TOML, JSON or YAML with those fields, whose other keys add to the description; or prose."""
    text, suffix = read_text(path, megabytes=1).strip(), path.suffix.lower()
    try:
        if suffix in _PARSERS:
            fields = _fields(_PARSERS[suffix](text))
        else:
            text = "\n".join(text.splitlines())
            names = [{"name": found[1]} for one in _NAMINGS if (found := one.search(text))]
            fields = {"description": " ".join(text.split())} | (names[0] if names else {})
        return Persona.model_validate(fields)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise SetupError(f"{path}: not a usable persona ({first_line(error)})") from error


def _fields(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError("it must be an object with a `description`")
    given = {str(key).strip().lower(): one for key, one in table.items() if one is not None}
    if len(given) == 1 and isinstance(inner := given.get("persona", given.get("character")), dict):
        return _fields(inner)
    fields = {key: given.pop(key) for key in ("name", "state") if key in given}
    if isinstance(state := fields.get("state"), dict):
        fields["state"] = {str(key).strip().lower(): level for key, level in state.items()}
    told = [_told(given.pop("description", "")), _told(given)]
    return fields | {"description": printable(" ".join(" ".join(told).split()))}


def _told(value: Any, depth: int = 0) -> str:
    if depth > _DEEPEST and isinstance(value, dict | list):  # YAML's aliases can nest without end
        raise ValueError("its values are nested too deeply")
    if isinstance(value, dict):
        return " ".join(
            f"{key}: {_told(one, depth + 1).rstrip('.')}." for key, one in value.items()
        )
    return (
        ", ".join(_told(one, depth + 1) for one in value) if isinstance(value, list) else str(value)
    )

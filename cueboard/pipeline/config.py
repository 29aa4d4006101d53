"""A job's settings, from keyword arguments and a TOML file."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from cueboard.core import roles
from cueboard.core.errors import SetupError, first_line
from cueboard.core.settings import AllSettings, RoleSettings, Settings
from cueboard.core.textfile import read_text
from cueboard.pipeline.methods import RUN_ROLES
from cueboard.sources.registry import CHANNELS, own_sources

Options = dict[str, Any]
"""Settings as keyword arguments. None leaves one to the `config` file or its default."""

_ROLES = (*RUN_ROLES, roles.VERIFIER, roles.PATCHER, roles.TRACKER, roles.COUNCIL)


def _words_of(kind: object) -> set[str]:
    return {kind} if isinstance(kind, str) else set().union(*map(_words_of, get_args(kind)))


_CHOICES = {key: _words_of(field.annotation) for key, field in AllSettings.model_fields.items()}


def load_settings[Job: Settings](job: type[Job], options: Mapping[str, Any]) -> Job:
    given = {key: value for key, value in options.items() if value is not None}
    stored = _read_config(Path(config)) if (config := given.pop("config", None)) else {}
    settings = _validate(stored | given, "wrong option")
    own_sources(settings.sources)
    return settings.of_job(job)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = _plain_keys(tomllib.loads(read_text(path)), path)
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path}: not valid TOML ({error})") from error
    if "sources" in values:
        raise SetupError(f"{path}: `sources` are Python objects, so they cannot be named in a file")
    for key, value in _validate(values, str(path)):
        if isinstance(value, Path):
            values[key] = path.parent / value.expanduser()
    if values.get("face_detector", "").lower().endswith(".onnx"):
        values["face_detector"] = str(
            path.resolve().parent / Path(values["face_detector"]).expanduser()
        )
    return values


def _plain_keys(table: dict[str, Any], path: Path) -> dict[str, Any]:
    """`Text-Model` is `text_model`, and `Quick` is `quick`."""
    plain: dict[str, Any] = {}
    for written, value in table.items():
        if (key := written.strip().lower().replace("-", "_")) in plain:
            raise SetupError(f"{path}: the key {key!r} is given twice")
        if isinstance(value, str) and value.strip().lower() in _CHOICES.get(key, ()):
            value = value.strip().lower()
        plain[key] = _plain_keys(value, path) if isinstance(value, dict) else value
    return plain


def _validate(values: dict[str, Any], origin: str) -> AllSettings:
    try:
        settings = AllSettings.model_validate(values)
    except ValidationError as error:
        if (fault := error.errors()[0])["type"] == "extra_forbidden":
            known = RoleSettings if len(fault["loc"]) > 1 else AllSettings
            refuse_unknown([str(fault["loc"][-1])], known.model_fields, origin)
        # Not chained: pydantic's own message repeats the value, which may be a key.
        raise SetupError(f"{origin}: {first_line(error)}") from None
    refuse_unknown(settings.roles, [role.name for role in _ROLES], f"{origin}: roles")
    refuse_unknown(settings.encoders, CHANNELS, f"{origin}: encoders")
    return settings


def refuse_unknown(keys: Collection[str], known: Collection[str], where: str) -> None:
    if unknown := [key for key in keys if key not in known]:
        cause = f"unknown key {unknown[0]!r}; the keys are {', '.join(sorted(known))}"
        raise SetupError(f"{where}: {cause}") from None

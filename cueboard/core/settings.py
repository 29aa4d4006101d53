"""Everything a user can set, from Python, the command line or a TOML file."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, Unpack, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from cueboard.core.errors import SetupError, first_line
from cueboard.core.labels import MAX_LABELS, normalise
from cueboard.core.records import Record
from cueboard.core.textfile import read_text
from cueboard.index.entry import Channel

Method = Literal["full", "quick", "paper", "direct", "cot"]
Role = Literal[
    "visual",
    "acoustic",
    "lexical",
    "integrator",
    "critic",
    "baseline",
    "verifier",
    "patcher",
    "tracker",
    "council",
]
SEEING_ROLES: tuple[Role, ...] = ("visual", "baseline")
Modality = Literal["sound", "picture", "words"]
Entailer = Literal["nli", "backbone"]
Routing = Literal["targeted", "uniform", "global"]
FindingKind = Literal["citations", "entailment", "replay"]
Stage = Literal[
    "trigger", "relevance", "implication", "coping", "normative", "review", "integration", "critic"
]
AnyPath = str | Path

# These change how fast an answer comes, not what it is, so they may change when a run resumes.
_PACE = {"device", "batch_size", "concurrency", "timeout", "retries", "api_key_env", "ray"}
_FOLDERS = ("index", "prompts", "wheels", "cache", "models")
_AFTER_THE_RUN = {
    "entailment",
    "entailment_model",
    "routing",
    "rounds",
    "patches",
    "cluster_size",
    "gate",
    "findings",
}
_CONVERSATION = {"skip", "revisions", "debate_rounds", "passages"}


def _check_server(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a URL such as http://localhost:8000/v1")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise ValueError("the URL is stored with the run, so put the key in CUEBOARD_API_KEY")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path or "/v1").geturl()


def _check_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    labels = tuple(label.strip() for label in labels if label.strip())
    split = list(map(_split_label, labels))
    if not all(name and all(words) for name, words in split):
        raise ValueError("define a label as in upset=angry+sad")
    if len({normalise(name) for name, _ in split}) < len(labels):
        raise ValueError("a label is given twice")
    if not 2 <= len(labels) <= MAX_LABELS:
        raise ValueError(f"give 2 to {MAX_LABELS} labels, separated by commas")
    return labels


def _split_label(label: str) -> tuple[str, tuple[str, ...]]:
    """Its name, and the words that define it."""
    name, defined, words = label.partition("=")
    return name.strip(), tuple(map(normalise, words.split("+"))) if defined else ()


Server = Annotated[str, AfterValidator(_check_server)]
Name = Annotated[str, Field(min_length=1)]


class RoleSettings(Record):
    model: Name | None = None
    server: Literal["local"] | Server | None = None
    api_key_env: Name | None = Field(None, exclude=True)  # may change when a run resumes


class Settings(Record):
    """docs/reference.md explains each of these."""

    method: Method = "full"
    labels: (
        Annotated[
            tuple[str, ...],
            BeforeValidator(
                lambda value: re.split("[,，、]", value) if isinstance(value, str) else value
            ),
            AfterValidator(_check_labels),
        ]
        | None
    ) = None
    index: Annotated[Literal["starter", "none"] | Path, Field(union_mode="left_to_right")] = (
        "starter"
    )
    speaker_baseline: bool = False
    speakers: int | None = Field(None, ge=1, le=20)
    wheels: Path | None = None
    without: Annotated[tuple[Modality, ...], AfterValidator(lambda v: tuple(sorted(set(v))))] = ()
    prompts: Path | None = None
    critic: bool = True
    context: bool = True

    model: Name | None = None
    text_model: Name | None = None
    server: Server | None = None
    roles: dict[
        Role,
        Annotated[RoleSettings, BeforeValidator(lambda v: {"model": v} if type(v) is str else v)],
    ] = Field(default_factory=dict)
    max_pixels: int = Field(512 * 512, ge=56 * 56)
    face_frames: int = Field(3, ge=1, le=8)

    transcriber: Name | None = None
    language: Name | None = None
    face_detector: Name = "auto"
    models: Path | None = None
    encoders: dict[Channel, Name] = Field(default_factory=dict)

    entailment: Entailer = "nli"
    entailment_model: Name | None = None

    routing: Routing = "targeted"
    rounds: int = Field(3, ge=1, le=100)
    patches: int = Field(3, ge=0, le=100)
    cluster_size: int = Field(5, ge=1)
    gate: Literal["paired", "paper", "none"] | None = None
    findings: tuple[FindingKind, ...] | None = None
    cache: Path | None = None

    skip: Annotated[tuple[Stage, ...], AfterValidator(lambda v: tuple(sorted(set(v))))] = ()
    revisions: int = Field(1, ge=0, le=10)
    debate_rounds: int = Field(4, ge=1, le=4)
    passages: int = Field(4, ge=1, le=20)

    device: Literal["auto", "cuda", "mps", "cpu"] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    batch_size: int | None = Field(None, ge=1)
    concurrency: int | None = Field(None, ge=1, le=512)
    timeout: float = Field(180.0, gt=0)
    retries: int = Field(4, ge=0, le=20)
    api_key_env: Name = "CUEBOARD_API_KEY"
    ray: Name | None = None

    def shaping_answers(self) -> dict[str, Any]:
        """The settings that answers depend on. Folders count by their hashes instead."""
        shaping = self.model_dump(
            mode="json", exclude={*_PACE, *_FOLDERS, *_AFTER_THE_RUN, *_CONVERSATION, "encoders"}
        )
        for role in ("verifier", "patcher", "tracker", "council"):
            shaping["roles"].pop(role, None)
        if self.definitions:
            shaping["labels"] = list(self.label_names or ())
            shaping["definitions"] = {name: [*words] for name, words in self.definitions.items()}
        return shaping

    @property
    def label_names(self) -> tuple[str, ...] | None:
        return self.labels and tuple(name for name, _ in map(_split_label, self.labels))

    @property
    def definitions(self) -> dict[str, tuple[str, ...]]:
        return {name: words for name, words in map(_split_label, self.labels or ()) if words}

    def shaping_states(self) -> dict[str, Any]:
        own = dict.fromkeys(
            ("skip", "revisions", "precision", "model", "text_model", "server"), True
        )
        return self.model_dump(mode="json", include={**own, "roles": {"tracker"}})

    def shaping_repair(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include={*_AFTER_THE_RUN, "roles", "encoders"})

    @property
    def reads_context(self) -> bool:
        """The paper and its baselines read each clip alone."""
        return self.context and self.method in ("full", "quick") and "words" not in self.without

    @property
    def heeded_findings(self) -> tuple[FindingKind, ...]:
        """The paper has no replay."""
        usual = tuple(k for k in get_args(FindingKind) if (self.method, k) != ("paper", "replay"))
        return usual if self.findings is None else self.findings


class Options(TypedDict, total=False):
    """Settings as keyword arguments. None leaves a setting to the config file or its default."""

    config: AnyPath | None
    method: Method | None
    labels: str | list[str] | tuple[str, ...] | None
    index: AnyPath | None
    speaker_baseline: bool | None
    speakers: int | None
    wheels: AnyPath | None
    without: list[Modality] | None
    prompts: AnyPath | None
    critic: bool | None
    context: bool | None
    model: str | None
    text_model: str | None
    server: str | None
    roles: dict[Role, str | dict[str, str]] | None
    max_pixels: int | None
    face_frames: int | None
    transcriber: str | None
    language: str | None
    face_detector: str | None
    models: AnyPath | None
    encoders: dict[Channel, str] | None
    entailment: Entailer | None
    entailment_model: str | None
    routing: Routing | None
    rounds: int | None
    patches: int | None
    cluster_size: int | None
    gate: Literal["paired", "paper", "none"] | None
    findings: list[FindingKind] | None
    cache: AnyPath | None
    skip: list[Stage] | None
    revisions: int | None
    debate_rounds: int | None
    passages: int | None
    device: Literal["auto", "cuda", "mps", "cpu"] | None
    precision: Literal["auto", "float32", "bfloat16", "float16"] | None
    batch_size: int | None
    concurrency: int | None
    timeout: float | None
    retries: int | None
    api_key_env: str | None
    ray: str | None


def _words_of(kind: object) -> set[str]:
    return {kind} if isinstance(kind, str) else set().union(*map(_words_of, get_args(kind)))


_CHOICES = {key: _words_of(field.annotation) for key, field in Settings.model_fields.items()}


def load_settings(**options: Unpack[Options]) -> Settings:
    config = options.pop("config", None)
    stored = _read_config(Path(config)) if config else {}
    given = {key: value for key, value in options.items() if value is not None}
    return _validate(stored | given, "wrong option")


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = _plain_keys(tomllib.loads(read_text(path)), path)
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path}: not valid TOML ({error})") from error
    _validate(values, str(path))
    for key in _FOLDERS:
        if key in values and (key != "index" or values[key] not in ("starter", "none")):
            values[key] = path.parent / Path(values[key]).expanduser()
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


def _validate(values: dict[str, Any], source: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "extra_forbidden":
            known = RoleSettings if len(fault["loc"]) > 1 else Settings
            cause = (
                f"unknown key {fault['loc'][-1]!r}; the keys are {', '.join(known.model_fields)}"
            )
        else:
            cause = first_line(error)
        # Not chained: pydantic's own message repeats the value, which may be a key.
        raise SetupError(f"{source}: {cause}") from None

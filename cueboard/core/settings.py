"""What a user can set, job by job. docs/reference.md explains each setting.

A job stores the settings that its results depend on, and refuses to resume under others. Those
marked `exclude` are not stored: they only change its pace, or are folders that count by a hash.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, cast
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from cueboard.core.labels import MAX_LABELS, normalise
from cueboard.core.records import Modality, Record
from cueboard.core.roles import Role

MethodName = Literal["full", "quick", "paper", "direct", "cot"]
Entailer = Literal["nli", "backbone"]
Routing = Literal["targeted", "uniform", "global"]
FindingKind = Literal["citations", "entailment", "replay"]
Stage = Literal[
    "trigger", "relevance", "implication", "coping", "normative", "review", "integration", "critic"
]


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
Labels = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: re.split("[,，、]", given) if isinstance(given, str) else given),
    AfterValidator(_check_labels),
]
_AS_A_SET = AfterValidator(lambda given: tuple(sorted(set(given))))
_OR_JUST_ONE = BeforeValidator(lambda given: [given] if hasattr(given, "vote") else given)
_OR_A_MODEL = BeforeValidator(lambda given: {"model": given} if type(given) is str else given)


class RoleSettings(Record):
    model: Name | None = None
    server: Literal["local"] | Server | None = None
    api_key_env: Name | None = Field(None, exclude=True)


class Settings(Record):
    """Of any job that loads a model."""

    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    device: Literal["auto", "cuda", "mps", "cpu"] = Field("auto", exclude=True)
    models: Path | None = Field(None, exclude=True)

    def of_job[Job: Settings](self, job: type[Job]) -> Job:
        """Only that job's own."""
        own = {key: getattr(self, key) for key in job.model_fields}
        return cast(Job, job.model_construct(self.model_fields_set & own.keys(), **own))


class BackboneSettings(Settings):
    model: Name | None = None
    text_model: Name | None = None
    server: Server | None = None
    roles: dict[str, Annotated[RoleSettings, _OR_A_MODEL]] = Field(default_factory=dict)
    max_pixels: int = Field(512 * 512, ge=56 * 56)
    prompts: Path | None = Field(None, exclude=True)
    batch_size: int | None = Field(None, ge=1, exclude=True)
    concurrency: int | None = Field(None, ge=1, le=512, exclude=True)
    timeout: float = Field(180.0, gt=0, exclude=True)
    retries: int = Field(4, ge=0, le=20, exclude=True)
    api_key_env: Name = Field("CUEBOARD_API_KEY", exclude=True)

    def stored(self, roles: Iterable[Role]) -> dict[str, Any]:
        """Of the `roles` setting, only the job's own roles count."""
        stored, names = self.model_dump(mode="json"), {role.name for role in roles}
        return stored | {"roles": {k: v for k, v in stored["roles"].items() if k in names}}


class CacheSettings(BackboneSettings):
    cache: Path | None = Field(None, exclude=True)


class EntailmentSettings(BackboneSettings):
    entailment: Entailer = "nli"
    entailment_model: Name | None = None


class ReferenceSettings(Settings):
    """What answers are decided by, and so what they are verified by."""

    index: Literal["starter", "none"] | Path = Field(
        "starter", union_mode="left_to_right", exclude=True
    )
    wheels: Path | None = Field(None, exclude=True)


class IndexSettings(Settings):
    transcriber: Name | None = None
    language: Name | None = None
    face_detector: Name = "auto"
    encoders: dict[str, Name] = Field(default_factory=dict, exclude=True)
    ray: Name | None = Field(None, exclude=True)


class RunSettings(BackboneSettings, ReferenceSettings, IndexSettings):
    method: MethodName = "full"
    labels: Labels | None = None
    speaker_baseline: bool = False
    speakers: int | None = Field(None, ge=1, le=20)
    without: Annotated[tuple[Modality, ...], _AS_A_SET] = ()
    critic: bool = True
    context: bool = True
    face_frames: int = Field(3, ge=1, le=8)
    sources: Annotated[tuple[Any, ...], _OR_JUST_ONE] = Field((), exclude=True)
    """A user's own objects. Only their names are stored, so nothing stored can be run."""

    @property
    def label_names(self) -> tuple[str, ...] | None:
        return self.labels and tuple(name for name, _ in map(_split_label, self.labels))

    @property
    def definitions(self) -> dict[str, tuple[str, ...]]:
        return {name: words for name, words in map(_split_label, self.labels or ()) if words}

    def stored(self, roles: Iterable[Role]) -> dict[str, Any]:
        stored = super().stored(roles)
        if self.definitions:
            stored["labels"] = list(self.label_names or ())
            stored["definitions"] = {name: [*words] for name, words in self.definitions.items()}
        if self.sources:
            stored["sources"] = {
                one.name: str(getattr(one, "version", None) or "") for one in self.sources
            }
        return stored


class VerifySettings(EntailmentSettings, ReferenceSettings):
    pass


class RepairSettings(RunSettings, VerifySettings, CacheSettings):
    routing: Routing = "targeted"
    rounds: int = Field(3, ge=1, le=100)
    patches: int = Field(3, ge=0, le=100)
    cluster_size: int = Field(5, ge=1)
    gate: Literal["paired", "paper", "none"] | None = None
    findings: tuple[FindingKind, ...] | None = None

    def stored_beyond_a_run(self) -> dict[str, Any]:
        """A repair also asks other roles, and encodes clips for indexes of its own."""
        of_a_run = RunSettings.model_fields.keys() - {"roles"}
        return self.model_dump(mode="json", exclude=of_a_run) | {"encoders": self.encoders}


class TrackSettings(CacheSettings):
    skip: Annotated[tuple[Stage, ...], _AS_A_SET] = ()
    revisions: int = Field(1, ge=0, le=10)

    def stored(self, roles: Iterable[Role]) -> dict[str, Any]:
        stored = super().stored(roles)
        del stored["max_pixels"]  # it shows no pictures
        return stored


class ReplySettings(RunSettings, EntailmentSettings, CacheSettings):
    debate_rounds: int = Field(4, ge=1, le=4)
    passages: int = Field(4, ge=1, le=20)


class AllSettings(RepairSettings, TrackSettings, ReplySettings):
    """One config file serves every command, so it may hold any of these."""

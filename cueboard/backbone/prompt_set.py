"""A folder of prompt files, with the references and source weights that go with them.

It holds only what differs from the built-in files, so that it gains when they improve.
"""

import json
import logging
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import Field

from cueboard.backbone.protocol import Prompt
from cueboard.backbone.weights import Weights
from cueboard.backbone.weights_file import weights_patch, whole_weights
from cueboard.core.errors import SetupError, first_line
from cueboard.core.output_folder import writing_to
from cueboard.core.records import Picture, Record, digest
from cueboard.core.textfile import read_text, replacing
from cueboard.core.turns import called
from cueboard.core.user_files import PROMPTS_MARK

log = logging.getLogger(__name__)

BUILT_IN = Path(__file__).parent.parent / "pipeline" / "prompts"
# The name and hash of each built-in file of the release that copied them all into every set.
_RELEASED = Path(__file__).with_name("released_prompts.txt")
WEIGHTS = "weights.json"
RULES = ".rules.txt"  # after a prompt's name
MOST_CHARACTERS = 20_000
_ANSWER_MARK = "\n--- the answer starts ---\n"
_TRACK = ("track/", "shared/")
_OTHER_JOBS = (*_TRACK, "reply/")
_SUFFIXES = (".txt", ".toml", ".json")


class Reference(Record):
    before: str = "Well?"
    """The turn that `words` follow."""
    words: str
    voice: str
    face: str


class _References(Record):
    emotions: dict[str, Reference] = Field(min_length=2)


class PromptSet:
    """The built-in files, with any of the same name in `folder` in their place."""

    def __init__(self, folder: Path | None = None) -> None:
        built_in = _texts(BUILT_IN)
        self.texts = built_in | (_own_texts(folder, built_in) if folder else {})
        self._compile(folder or BUILT_IN, built_in)

    def __getstate__(self) -> dict[str, str]:
        """A Ray worker gets the texts, as templates cannot be sent."""
        return self.texts

    def __setstate__(self, texts: dict[str, str]) -> None:
        self.texts = texts
        self._compile(BUILT_IN, texts | {WEIGHTS: _texts(BUILT_IN)[WEIGHTS]})

    def with_weights(self, weights: Weights) -> dict[str, str]:
        """Its texts, for `write_prompts`."""
        patch = weights_patch(weights.model_dump(mode="json"), _texts(BUILT_IN)[WEIGHTS])
        return self.texts | {WEIGHTS: patch}

    def _compile(self, folder: Path, built_in: Mapping[str, str]) -> None:
        texts = dict(self.texts)
        self._jinja = ImmutableSandboxedEnvironment(
            undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._jinja.filters |= {"quoted": _quoted, "called": called}
        self._templates: dict[str, list[jinja2.Template]] = {}
        self._rules: dict[str, list[str]] = {}
        for name, text in self.texts.items():
            try:
                if name == WEIGHTS:
                    texts[name] = whole_weights(text, built_in[name], folder / name)
                self._load(name, texts[name], built_in.get(name, ""))
            except (jinja2.TemplateError, ValueError) as error:
                raise SetupError(f"{folder / name}: {first_line(error)}") from error
        # Each job's own files, so that its results outlast a change to another's.
        self.hash = _hash({n: text for n, text in texts.items() if not n.startswith(_OTHER_JOBS)})
        self.track_hash = _hash({n: text for n, text in texts.items() if n.startswith(_TRACK)})

    def render(self, name: str, pictures: tuple[Picture, ...] = (), /, **values: Any) -> Prompt:
        try:
            text, start = (part.render(values).strip() for part in self._templates[name])
        except jinja2.TemplateError as error:
            raise SetupError(f"the prompt {name}.txt is faulty: {first_line(error)}") from error
        rules = (f"Rule: {rule}" for rule in self._rules.get(name, ()))
        return Prompt("\n".join([text, *rules]), start, pictures, name)

    def _load(self, name: str, text: str, built_in: str) -> None:
        if name.endswith(".txt") and len(text) > MOST_CHARACTERS:
            raise ValueError(f"it is over the limit of {MOST_CHARACTERS:,} characters")
        if name.endswith(RULES):  # never a template, so that a model's rule stays text
            rules = map(str.strip, text.splitlines())
            self._rules[name.removesuffix(RULES)] = [rule for rule in rules if rule]
        elif name == WEIGHTS:
            self.weights = Weights.model_validate_json(text)
        elif name == "references.toml":
            self.references = list(_References(emotions=tomllib.loads(text)).emotions.values())
        else:
            used, offered = (
                meta.find_undeclared_variables(self._jinja.parse(one)) for one in (text, built_in)
            )
            if used - offered:
                raise ValueError(f"unknown name {min(used - offered)!r}; it has {sorted(offered)}")
            # Split before rendering, so that no transcript can pose as the mark.
            question, _, start = text.partition(_ANSWER_MARK)
            parts = [self._jinja.from_string(part) for part in (question, start)]
            self._templates[name.removesuffix(".txt")] = parts


def write_prompts(texts: Mapping[str, str], folder: Path) -> None:
    """Those that are the built-in ones are left out, and removed if the folder has them."""
    built_in = _texts(BUILT_IN)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / PROMPTS_MARK).touch()
        for name, text in texts.items():
            path = folder / name
            if text == built_in.get(name):
                path.unlink(missing_ok=True)
            elif not (path.is_file() and path.read_bytes() == text.encode()):
                with replacing(path) as stream:
                    stream.write(text)


def in_full(texts: Mapping[str, str]) -> dict[str, str]:
    """With every weight that applies, for showing."""
    return {**texts, WEIGHTS: whole_weights(texts[WEIGHTS], _texts(BUILT_IN)[WEIGHTS], WEIGHTS)}


def _own_texts(folder: Path, built_in: Mapping[str, str]) -> dict[str, str]:
    if not (found := _texts(folder)) and not (folder / PROMPTS_MARK).exists():
        raise SetupError(f"{folder} holds no prompt files; copy those to change from {BUILT_IN}")
    released = dict(line.split() for line in _RELEASED.read_text("utf-8").splitlines())
    own = {}
    for name, text in sorted(found.items()):
        if released.get(name) == digest(text):
            continue
        if (prompt := name.replace(RULES, ".txt")) in built_in:
            own[name] = text
        elif prompt in released:
            log.warning("%s is passed over, as that prompt is no longer used.", folder / name)
        else:
            raise SetupError(f"{folder}/{name} replaces no prompt; see the names in {BUILT_IN}")
    return own


def _hash(texts: Mapping[str, str]) -> str:
    return digest(*(part for item in sorted(texts.items()) for part in item))


def _texts(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("[!.]*") if path.suffix in _SUFFIXES)
    named = ((path.relative_to(folder).as_posix(), path) for path in files)
    return {
        name: read_text(path).replace("\r\n", "\n")
        for name, path in named
        if not name.startswith(".")
    }


def _quoted(text: str) -> str:
    """On one line and in escaped quotation marks, so that it cannot pose as the prompt."""
    return json.dumps(text, ensure_ascii=False)

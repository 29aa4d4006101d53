"""The appraisal theory, as `theory.toml` states it."""

import tomllib
from pathlib import Path
from typing import Literal, get_args

from cueboard.core.records import Record

Group = Literal["relevance", "implication", "coping", "normative"]
GROUPS: tuple[Group, ...] = get_args(Group)


class Check(Record):
    appraisal: Group
    question: str
    start: str = "The answer is"
    findings: dict[str, str]
    points_to: dict[str, float]
    of_others: bool = False


class Theory(Record):
    checks: dict[str, Check]
    tensions: dict[str, list[str]]
    references: dict[str, tuple[str, str]]


THEORY = Theory(**tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))

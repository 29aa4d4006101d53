"""The record of a repair: every candidate, why it was made, and what became of it."""

from pathlib import Path
from typing import Literal

from cueboard.core.errors import SetupError, first_line
from cueboard.core.records import ModelUsed, Record
from cueboard.core.settings import Routing
from cueboard.core.textfile import read_text, replacing
from cueboard.formats.migrations import DocumentStep, Migrations, upgraded
from cueboard.repair.gate import KEPT, Kind, Ruling
from cueboard.scoring.evaluation import Evaluation

MIGRATIONS = Migrations[DocumentStep]()
FILE = "repair.json"


class Example(Record):
    name: str
    detail: str


class Failures(Record):
    """A cluster: one round's training clips that show one defect of one component."""

    component: str
    defect: str
    clips: int
    examples: tuple[Example, ...]


class Candidate(Record):
    id: int
    round: int
    kind: Literal["rule", "precedent", "weights"]
    clusters: tuple[Failures, ...]
    """Several only under global routing."""
    rule: str | None = None
    prompts: tuple[str, ...] = ()
    """Those that the rule is added to."""
    index: str | None = None
    """The folder of the index that it would put in place."""
    weights: str | None = None
    diff: str = ""
    refused: tuple[tuple[str, str], ...] = ()
    """What was made for it and never tried, each with the reason."""
    ruling: Ruling | None = None
    together: Ruling | None = None
    """On all of its round's small patches at once, if it was one."""
    undone: bool = False

    @property
    def verdict(self) -> str:
        ruling = self.together or self.ruling
        return "undone" if self.undone else ruling.verdict if ruling else "not tried"

    @property
    def is_kept(self) -> bool:
        return self.verdict in KEPT


class Round(Record):
    number: int
    run: str
    """The folder of its verified training run."""
    clips: int
    wrong: int
    largest_cluster: int
    dev: float
    """The mean hit after it; under the paper's gate, F."""


class Tested(Record):
    run: str
    scores: Evaluation


class Ledger(Record):
    format: int = MIGRATIONS.version
    terms: str
    """A hash of the settings and inputs."""
    method: str
    routing: Routing
    gate: Kind
    cluster_size: int
    models: dict[str, ModelUsed] = {}  # noqa: RUF012  (pydantic copies it)
    dev_clips: int
    seconds_a_clip: float | None = None
    dev_start: float | None = None
    rounds: tuple[Round, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    test_start: Tested | None = None
    test_end: Tested | None = None
    """Its scores are also set against the start's. Undoing a patch does not change them."""
    test_plain_index: Tested | None = None
    """With the starting prompts, and `index build` on all training clips."""
    failed: int = 0
    """Clips of any split that got no answer before a patch was tried on them."""
    finished: bool = False

    @property
    def kept(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.is_kept]


def is_repair(folder: Path) -> bool:
    return (folder / FILE).is_file()


def read_ledger(folder: Path) -> Ledger:
    path = folder / FILE
    if not is_repair(folder):
        raise SetupError(f"{folder} is not a cueboard repair: it has no {FILE}")
    text = read_text(path)
    try:
        return Ledger.model_validate(upgraded(text, MIGRATIONS, path))
    except ValueError as error:
        raise SetupError(f"{path} is damaged ({first_line(error)})") from error


def write_ledger(folder: Path, ledger: Ledger) -> None:
    with replacing(folder / FILE) as stream:
        stream.write(ledger.model_dump_json(indent=2, ensure_ascii=True) + "\n")


def candidate_line(candidate: Candidate) -> str:
    aims = "; ".join(f"{one.component}, {one.defect} ({one.clips})" for one in candidate.clusters)
    head = f"Patch {candidate.id}, round {candidate.round}, {candidate.kind} for {aims}"
    return f"{head}: {candidate.verdict}"

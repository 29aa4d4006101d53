"""Face cues, held against photographs that people coded and tried on acted videos."""

import csv
from collections.abc import Iterator, Mapping
from functools import partial

import cueboard
from cueboard import Claim, Options, Prediction, Run
from cueboard.formats.manifest import read_manifest
from tests.harness.corpora import Figures
from tests.harness.faults import Fault, changed, in_face_claims, saying
from tests.harness.verifier import Rate

_CUES_ALONE = Options(method="quick", index="none", without=["sound", "words"], progress=False)
_TRUE = {
    "smiling": ("the person is smiling", "a broad smile"),
    "unsmiling": ("the person is not smiling", "no smile"),
    "closed": ("the eyes are closed", "eyes shut"),
}
# Next to none of GENKI's faces have closed eyes.
_FALSE: dict[str, list[tuple[str | None, str]]] = {
    "smiling": [(None, "the person is not smiling"), ("eyes_closed", "the eyes are closed")],
    "unsmiling": [("smiling", "the person is smiling"), ("eyes_closed", "the eyes are closed")],
    "closed": [("eyes_wide", "the eyes are wide open"), (None, "the eyes are open")],
}


def apart(figures: Figures) -> Figures:
    """Where the runs made without YuNet and the landmarker are kept."""
    (work := figures.work / "without-models").mkdir(parents=True, exist_ok=True)
    return Figures(figures.shared, work)


def photographs(figures: Figures) -> Run:
    """Each is named after how it was coded, and numbered."""
    folder = figures.shared.resolve() / "data/faces"
    with (folder / "smiles.csv").open(encoding="utf-8") as stream:
        coded = [
            ("smiling" if row["smiling"] == "1" else "unsmiling", folder / row["path"])
            for row in csv.DictReader(stream)
        ]
    coded += [("closed", path) for path in sorted((folder / "closed").iterdir())]
    with figures.lock("photographs"):
        with (rows := figures.work / "photographs.csv").open("w", encoding="utf-8") as stream:
            named = ((f"{kind}-{n}", path) for n, (kind, path) in enumerate(coded))
            csv.writer(stream, lineterminator="\n").writerows([("name", "path"), *named])
        return cueboard.run(rows, figures.work / "photographs", **_CUES_ALONE)


def on_photographs(run: Run, *, held_out: bool) -> dict[str, Rate]:
    """The thresholds were chosen on those with even numbers. One with no face says nothing."""
    genki, closed = (list[tuple[str, set[str], list[Claim]]]() for _ in range(2))
    for result in run:
        kind, number = result.name.split("-")
        if int(number) % 2 or not held_out:
            claims = [claim for answer in result.answers for claim in answer.board]
            stated = {action for claim in claims for action in claim.actions}
            (closed if kind == "closed" else genki).append((kind, stated, claims))
    return {
        "smiling or not, rightly": Rate.of(
            ("smiling" in stated) == (kind == "smiling") for kind, stated, _ in genki
        ),
        "GENKI given raised brows": Rate.of("brows_raised" in stated for _, stated, _ in genki),
        "GENKI given closed eyes": Rate.of("eyes_closed" in stated for _, stated, _ in genki),
        "closed eyes called closed": Rate.of("eyes_closed" in stated for _, stated, _ in closed),
        "closed eyes called open": Rate.of(
            any("eyes are open" in one.cue or "eyes_wide" in one.actions for one in claims)
            for _, _, claims in closed
        ),
    }


def acted(figures: Figures, split: str) -> Run:
    with figures.lock(name := f"faces-{split}"):
        rows = figures.shared / f"data/javanese/{split}.csv"
        return cueboard.run(rows, figures.work / name, **_CUES_ALONE)


def with_an_action(figures: Figures, split: str) -> dict[str, Rate]:
    run, rows = acted(figures, split), read_manifest(figures.shared / f"data/javanese/{split}.csv")
    return {
        title: Rate.of(
            any(claim.actions for answer in run[row.clip.name].answers for claim in answer.board)
            for row in rows
            if ("neutral" in row.labels) == neutral
        )
        for title, neutral in (("emotional", False), ("neutral", True))
    }


def passed(run: Run) -> Rate:
    """Of a run's own claims."""
    cueboard.verify(run)
    found = {
        (audit.name, finding.claim)
        for audit in run.audits()
        for finding in audit.findings
        if finding.component == "visual"
    }
    return Rate.of((one.name, c.id) not in found for one in run.predictions for c in one.board)


def _against_coding(claim: Claim, answer: Prediction, *, listed: bool) -> Iterator[Claim]:
    for action, cue in _FALSE[answer.name.split("-")[0]]:
        if action or not listed:
            yield saying(claim, cue, action if listed else None)


def _as_coded(claim: Claim, answer: Prediction) -> Iterator[Claim]:
    return (changed(claim, impression=cue) for cue in _TRUE[answer.name.split("-")[0]])


CODED_CUES: Mapping[str, Fault] = {
    "against a photograph's coding": in_face_claims(partial(_against_coding, listed=True)),
    "against its coding, in free text": in_face_claims(partial(_against_coding, listed=False)),
    "as it was coded, in free text, which must pass": in_face_claims(_as_coded, None),
}

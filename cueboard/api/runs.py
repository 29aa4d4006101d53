"""The Python API for runs, indexes and repairs. The command line is a thin layer over it."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cueboard.core.concurrency import wait_for
from cueboard.core.paths import AnyPath, as_path
from cueboard.core.settings import (
    IndexSettings,
    RepairSettings,
    RunSettings,
    VerifySettings,
)
from cueboard.dialogue.track.store import is_track
from cueboard.formats import submission
from cueboard.formats.inputs import gather_clips, gather_rows, refuse_bad_limit
from cueboard.pipeline.config import load_settings
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.repair.ledger import Ledger, is_repair, read_ledger
from cueboard.report.folder import Report
from cueboard.report.scores import cautions
from cueboard.runs.answers import (
    for_stretches,
    gold_of_inputs,
    gold_rows,
    labels_of,
    placed_answers,
    read_answers,
    run_answers,
    warn_of_official_reading,
)
from cueboard.runs.calibration import Calibration, calibrate_run
from cueboard.runs.export import Summary, summarise
from cueboard.runs.indexing import IndexReport, build
from cueboard.runs.judging import judge_for, refuse_if_unrelated
from cueboard.runs.runner import run_clips
from cueboard.runs.store import hand_over_table, reading_run
from cueboard.scoring import evaluation
from cueboard.scoring.evaluation import Evaluation
from cueboard.scoring.wheels import Wheels
from cueboard.verify.blame import Blame
from cueboard.verify.findings import Audit

log = logging.getLogger(__name__)

Inputs = AnyPath | Iterable[AnyPath]


class Run:
    """A run folder. Iterating gives each input's result, in input order."""

    def __init__(self, folder: Path, summary: Summary | None = None) -> None:
        self.folder, self._summary = folder, summary

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def summary(self) -> Summary:
        if self._summary is None:  # it takes a pass over every result
            with reading_run(self.folder) as store:
                self._summary = summarise(store)
        return self._summary

    def __len__(self) -> int:
        return self.summary.ok + self.summary.failed

    def __iter__(self) -> Iterator[Prediction | Failure]:
        with reading_run(self.folder) as store:
            yield from store.results()

    def __getitem__(self, name: str) -> Prediction | Failure:
        with reading_run(self.folder) as store:
            for result in store.results(name):
                return result
        raise KeyError(name)

    @property
    def predictions(self) -> list[Prediction]:
        return [result for result in self if isinstance(result, Prediction)]

    @property
    def failures(self) -> list[Failure]:
        return [result for result in self if isinstance(result, Failure)]

    def blame(self) -> Blame | None:
        """The last verification's findings, added up; None if there has been none."""
        with reading_run(self.folder) as store:
            return store.audits.blame()

    def audits(self) -> Iterator[Audit]:
        """Those of the clips that the last verification audited, in input order."""
        with reading_run(self.folder) as store:
            yield from (audit for audit in store.audits if audit.audited)

    def audit(self, name: str) -> Audit | None:
        with reading_run(self.folder) as store:
            for stored in store.stored(name):
                return store.audits.of(stored.key)
        raise KeyError(name)


def run(
    inputs: Inputs,
    out: AnyPath,
    *,
    limit: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Run:
    """Read files, folders and manifests into the run folder `out`, or resume it.

    A clip that fails is a `Failure` in the result. `SetupError` means that nothing could start.
    """
    return wait_for(run_async(inputs, out, limit=limit, progress=progress, **options))


async def run_async(
    inputs: Inputs,
    out: AnyPath,
    *,
    limit: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Run:
    """`run`, for a caller that has an event loop of its own."""
    settings = load_settings(RunSettings, options)
    paths, folder = _paths(inputs), _folder(out)
    clips = gather_clips(paths, limit)
    hand_over_table(folder, paths)
    return Run(folder, await run_clips(clips, folder, settings, show_progress=progress))


def open_run(folder: AnyPath) -> Run:
    with reading_run(_folder(folder)) as store:
        return Run(store.folder)


def build_index(
    manifests: Inputs,
    out: AnyPath,
    *,
    limit: int | None = None,
    progress: bool = True,
    **options: Any,
) -> IndexReport:
    """Index the labelled rows of the manifests in the folder `out`, or resume doing so."""
    settings = load_settings(IndexSettings, options)
    refuse_bad_limit(limit)
    rows = gather_rows(_paths(manifests), None, "index")
    return build(rows, _folder(out), settings, limit=limit, show_progress=progress)


def evaluate(
    answers: Run | AnyPath,
    gold: Inputs,
    *,
    against: Run | AnyPath | None = None,
    wheels: AnyPath | None = None,
    config: AnyPath | None = None,
) -> Evaluation:
    """Score a run, a table of names and labels, or a MER submission; `against` is another."""
    tables = load_settings(VerifySettings, {"config": config, "wheels": wheels}).wheels
    paths = [_folder(one) for one in (answers, against) if one is not None]
    systems = list(map(read_answers, paths))
    rows = gold_rows(_paths(gold), systems[0].by_name)
    systems = [for_stretches(*pair, rows) for pair in zip(paths, systems, strict=True)]
    own, *other = (system.by_name for system in systems)
    truth = labels_of(rows)
    judge = judge_for(systems[0], truth, Wheels(tables) if tables else None)
    refuse_if_unrelated(systems[0], truth, judge)
    if tables:
        warn_of_official_reading(truth, own, *other)
    return evaluation.evaluate(own, truth, judge, *other)


def calibrate(
    run: Run | AnyPath, gold: Inputs, out: AnyPath, *, prompts: AnyPath | None = None
) -> Calibration:
    """Fit each source's weight to a run's stored votes, and leave a prompt set in `out`.

    `prompts` is the folder that the run was given, if it has moved since.
    """
    folder, answers = _folder(run), read_answers(_folder(run))
    rows = gold_rows(_paths(gold), answers.by_name)
    placed, given = placed_answers(folder, answers, rows), _folder(prompts) if prompts else None
    return calibrate_run(folder, labels_of(rows), _folder(out), given, placed)


def verify(
    run: Run | AnyPath,
    gold: Inputs | None = None,
    *,
    everything: bool = False,
    moved_to: AnyPath | None = None,
    progress: bool = True,
    **options: Any,
) -> Blame:
    """Check a run's citations and claims, and store the findings in it.

    With `gold` only the wrong answers are audited, unless `everything` is set. `moved_to` is a
    folder to search for recordings that are no longer where they were.
    """
    settings, answers = load_settings(VerifySettings, options), run_answers(_folder(run))
    rows = None if gold is None else gold_rows(_paths(gold), answers.by_name)
    truth = None if rows is None else gold_of_inputs(_folder(run), answers, rows)
    from cueboard.runs.verification import VerifyJob, verify_run  # imports torch

    request = VerifyJob(
        answers, truth, everything, _folder(moved_to) if moved_to else None, settings
    )
    blame, scores = wait_for(verify_run(_folder(run), request, show_progress=progress))
    for caution in cautions(scores) if scores else ():
        log.warning("%s", caution)
    return blame


def write_report(
    run: Run | AnyPath,
    out: AnyPath,
    *,
    media: bool = True,
    moved_to: AnyPath | None = None,
    progress: bool = True,
) -> Report:
    """Write static pages about a run, a repair or a track; with `media`, also its recordings."""
    from cueboard.report import site  # imports the media libraries

    if is_track(_folder(run)):
        return site.write_track_pages(_folder(run), _folder(out))
    if is_repair(_folder(run)):
        return site.write_repair_page(_folder(run), _folder(out))
    elsewhere = _folder(moved_to) if moved_to else None
    return site.write_site(
        _folder(run), _folder(out), elsewhere, media=media, show_progress=progress
    )


def repair(
    train: Inputs,
    dev: Inputs,
    out: AnyPath,
    *,
    test: Inputs | None = None,
    limit: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Ledger:
    """Run repair rounds into the folder `out`, or resume them.

    It leaves `out/prompts` and `out/index`. `limit` is for the training rows.
    """
    from cueboard.repair import job, splits  # imports the media libraries

    settings = load_settings(RepairSettings, options)
    manifests: dict[splits.Split, list[Path]] = {"train": _paths(train), "dev": _paths(dev)}
    if test is not None:
        manifests["test"] = _paths(test)
    rows = splits.read_splits(manifests, limit)
    return wait_for(job.repair(rows, _folder(out), settings, show_progress=progress))


def open_repair(folder: AnyPath) -> Ledger:
    return read_ledger(_folder(folder))


def undo(folder: AnyPath, patch: int) -> Ledger:
    """Take a patch out of a finished repair's prompts and index."""
    from cueboard.repair import job

    return job.undo(_folder(folder), patch)


def write_submission(run: Run | AnyPath, out: AnyPath) -> None:
    """A run's labels as MER2025's `*-openset.npz`, or as MER2026's `.zip`."""
    with reading_run(_folder(run)) as store:
        labels = {
            one.name: one.labels if isinstance(one, Prediction) else () for one in store.results()
        }
    submission.write_submission(_folder(out), labels)


def _paths(inputs: Inputs) -> list[Path]:
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return list(map(as_path, given))


def _folder(given: Run | AnyPath) -> Path:
    return given.folder if isinstance(given, Run) else _paths(given)[0].absolute()

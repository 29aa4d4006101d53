"""Starting, resuming and undoing a repair."""

import json
import logging
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

from cueboard.backbone import remembered
from cueboard.core.errors import OutageError, SetupError
from cueboard.core.records import digest
from cueboard.core.settings import RepairSettings
from cueboard.formats import database
from cueboard.pipeline.methods import METHODS, RUN_ROLES
from cueboard.pipeline.setup import Setup
from cueboard.repair.ledger import Ledger, is_repair, read_ledger, write_ledger
from cueboard.repair.splits import Splits, checked_and_shuffled
from cueboard.repair.store import RepairStore, writing_repair
from cueboard.runs.answers import Answers
from cueboard.runs.indexing import keyed
from cueboard.runs.judging import judge_for, refuse_if_unrelated
from cueboard.scoring.correct import Judge
from cueboard.scoring.evaluation import Labelled
from cueboard.scoring.wheels import Wheels

_CHATTY = (
    "cueboard.pipeline.panel",
    "cueboard.pipeline.setup",
    "cueboard.sources.classifier",
    "cueboard.pipeline.scheme",
    "cueboard.media.detectors",
    "cueboard.runs.runner",
)
_BESIDE_THE_POINT = ("cueboard.runs.indexing", "cueboard.runs.calibration")


async def repair(
    splits: Splits, out: Path, settings: RepairSettings, *, show_progress: bool
) -> Ledger:
    _refuse_if_senseless(out, settings)
    setup = Setup.read(settings)
    prompts, index, wheels = setup.prompts, setup.index, setup.wheels

    def terms(prompts_hash: str) -> str:
        return digest(
            json.dumps(
                [setup.settings.stored(RUN_ROLES), settings.stored_beyond_a_run()], sort_keys=True
            ),
            prompts_hash,
            index.summary.hash if index else "",
            wheels.hash if wheels else "",
            *(key for split, rows in splits.items() for key in (split, *sorted(keyed(rows)))),
        )

    if is_repair(out):
        earlier = read_ledger(out)
        then = RepairStore(out).hashes_of(prompts) if earlier.finished else ()
        if earlier.terms not in map(terms, (prompts.hash, *then)):
            raise SetupError(
                f"{out} holds a repair of other clips or settings; "
                "repeat those, or choose another --out"
            )
        if earlier.finished:
            return earlier
    judge = _judge(splits, settings, wheels)
    splits = checked_and_shuffled(splits, show_progress=show_progress)
    # These import the models' libraries, which a refused repair need not wait for.
    from cueboard.repair.rounds import Rounds
    from cueboard.repair.trials import TrialRunner

    async with AsyncExitStack() as cleanup:
        store = cleanup.enter_context(writing_repair(out))
        cleanup.enter_context(_without_repeats())
        if not is_repair(out):
            store.stock(prompts, index, settings.index)
            write_ledger(out, _blank(terms(prompts.hash), settings, len(splits["dev"])))
        ledger, rows = read_ledger(out), [row for own in splits.values() for row in own]
        answers = cleanup.enter_context(
            database.writing(settings.cache or store.work, remembered.FORMAT)
        )
        trials = TrialRunner(
            settings, store, rows, dict(ledger.models), answers, cleanup, show_progress
        )
        rounds = Rounds(trials, splits, judge, ledger)
        try:
            return await rounds.run()
        except OutageError as error:
            raise SetupError(f"paused, as {error}; run the same command to go on") from None


def undo(folder: Path, patch: int) -> Ledger:
    """Precedent and weights build on earlier patches of their kind, so later ones go too."""
    read_ledger(folder)
    with writing_repair(folder) as store:
        ledger = read_ledger(folder)
        if not ledger.finished:
            raise SetupError(f"{folder} is unfinished; run `cueboard repair` again first")
        if not (chosen := next((one for one in ledger.kept if one.id == patch), None)):
            kept = ", ".join(str(one.id) for one in ledger.kept) or "none"
            raise SetupError(f"{folder} has no patch {patch} in use; those in use are: {kept}")
        later = [
            one.id for one in ledger.kept if one.kind == chosen.kind != "rule" and one.id > patch
        ]
        candidates = tuple(
            one.model_copy(update={"undone": True}) if one.id in (patch, *later) else one
            for one in ledger.candidates
        )
        before, ledger = ledger, ledger.model_copy(update={"candidates": candidates})
        was, now = (store.start().patched(one.kept) for one in (before, ledger))
        if edited := store.edited(was, now):  # an interrupted undo leaves parts of both
            raise SetupError(
                f"{edited} was changed since the repair, and undoing would lose that; "
                "restore it, or take the patch out by hand"
            )
        store.leave(now)
        write_ledger(folder, ledger)
        return ledger


def _refuse_if_senseless(out: Path, settings: RepairSettings) -> None:
    if not METHODS[settings.method].patches:
        raise SetupError(f"the {settings.method} method cites nothing, so it cannot be repaired")
    if settings.prompts and out.resolve().is_relative_to(settings.prompts.resolve()):
        raise SetupError(f"{out} is inside the --prompts folder; choose another --out")


def _judge(splits: Splits, settings: RepairSettings, wheels: Wheels | None) -> Judge:
    gold = {row.clip.name: Labelled(row.label_cell) for row in splits["dev"]}
    offered = Answers({}, bool(settings.labels), settings.label_names or ())
    refuse_if_unrelated(offered, gold, judge := judge_for(offered, gold, wheels))
    return judge


def _blank(terms: str, settings: RepairSettings, dev_clips: int) -> Ledger:
    usual = "paired" if METHODS[settings.method].pools_votes else "paper"
    return Ledger(
        terms=terms,
        method=settings.method,
        routing=settings.routing,
        gate=settings.gate or usual,
        cluster_size=settings.cluster_size,
        dev_clips=dev_clips,
    )


@contextmanager
def _without_repeats() -> Iterator[None]:
    """A repair makes dozens of runs, and what each says of the setup is worth saying once."""
    said: set[str] = set()

    def is_news(record: logging.LogRecord) -> bool:
        news = record.getMessage() not in said and record.levelno > logging.INFO
        said.add(record.getMessage())
        return news and record.name not in _BESIDE_THE_POINT

    loggers = list(map(logging.getLogger, _CHATTY + _BESIDE_THE_POINT))
    for logger in loggers:
        logger.addFilter(is_news)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_news)

"""`verify`: picks the answers to audit, loads what the audit needs, and stores what it finds."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from cueboard.backbone.scorers import open_scorer
from cueboard.core.errors import OutageError, SetupError
from cueboard.core.hardware import Hardware, compute, find_hardware
from cueboard.core.labels import parse_labels
from cueboard.core.progress import Progress
from cueboard.core.records import digest
from cueboard.core.settings import VerifySettings
from cueboard.index.entry import Precedent
from cueboard.index.store import STARTER, read_index_if_any
from cueboard.media.finder import MediaFinder
from cueboard.media.models import MediaModels
from cueboard.media.signals import SignalReader
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.runs.answers import Answers
from cueboard.runs.judging import judge_for
from cueboard.runs.provenance import Provenance
from cueboard.runs.store import RunStore, writing_run
from cueboard.scoring.correct import Judge
from cueboard.scoring.evaluation import Evaluation, Labelled, evaluate
from cueboard.scoring.metrics import Outcomes
from cueboard.scoring.wheels import Wheels
from cueboard.verify.blame import Blame
from cueboard.verify.entailment import Entailment
from cueboard.verify.findings import Audit, Verification
from cueboard.verify.replay import Replay
from cueboard.verify.verifier import Case, Verifier

log = logging.getLogger(__name__)

_CLIPS_AT_ONCE = 32
_NAME_LISTS = ("missing", "failed", "unknown", "unlabelled", "in_index")


@dataclass(frozen=True)
class VerifyJob:
    answers: Answers
    gold: Mapping[str, Labelled] | None
    everything: bool
    moved_to: Path | None
    settings: VerifySettings


async def verify_run(
    folder: Path, request: VerifyJob, *, show_progress: bool
) -> tuple[Blame, Evaluation | None]:
    async with AsyncExitStack() as cleanup:
        store = cleanup.enter_context(writing_run(folder))
        if (provenance := store.provenance()) is None:
            raise SetupError(f"{folder} has no answers yet; run `cueboard run` again")
        wheels = _wheels(provenance, request.settings.wheels)
        judge = judge_for(request.answers, request.gold or {}, wheels)
        scores = _scores(folder, request, judge)
        vocabulary = provenance.vocabulary(wheels)
        finder = MediaFinder(request.moved_to)
        hardware = find_hardware(request.settings.device, request.settings.precision)
        scorer = await open_scorer(request.settings, hardware, cleanup)
        verifier = Verifier(
            await compute(_own_reader, provenance, hardware, request.settings.models),
            finder,
            Entailment(scorer),
            Replay(vocabulary, judge, store.index_labels()),
            _catalogue(provenance, request.settings.index),
        )
        terms = digest(
            scorer.used.model_dump_json(),
            repr((request.moved_to, wheels and wheels.hash)),
        )
        with Progress("Verifying", len(store), 0, show=show_progress) as progress:
            try:
                await _audit_all(store, _cases(store, request, judge, terms), verifier, progress)
            except OutageError as error:
                raise SetupError(f"{error}; run the same command again to go on") from None
        if verifier.unlike_decodings:
            log.warning(
                "%d recordings are unchanged but decode otherwise here than for the run, "
                "so the hashes of their frames and spans were not compared.",
                verifier.unlike_decodings,
            )
        brief = scores.model_copy(update=dict.fromkeys(_NAME_LISTS, ())) if scores else None
        store.audits.finish(Verification(scorer=scorer.used, inputs=len(store), scores=brief))
        blame = store.audits.blame()
        assert blame
        return blame, scores


@dataclass(frozen=True)
class _DueAudit:
    key: str
    basis: str
    case: Case


def _cases(store: RunStore, request: VerifyJob, judge: Judge, terms: str) -> Iterator[_DueAudit]:
    for stored in store.stored_by_file():
        judged = _judged(stored.result, request, judge)
        basis = digest(terms, stored.result.model_dump_json(), judged.model_dump_json())
        yield _DueAudit(stored.key, basis, Case(stored.clip, stored.result, judged))


def _judged(result: Prediction | Failure, request: VerifyJob, judge: Judge) -> Audit:
    truth = (request.gold or {}).get(result.name)
    if not (gold := parse_labels(truth.cell) if truth else ()):
        wanted = request.everything or request.gold is None
        return Audit(name=result.name, correct=None, audited=wanted)
    first = result.labels[0] if isinstance(result, Prediction) else None
    outcome = Outcomes.judged([gold], [first], judge)
    correct = bool(outcome.right[0])
    return Audit(
        name=result.name,
        correct=correct,
        gold=gold,
        classes=(outcome.truth[0], outcome.predicted[0]),
        audited=request.everything or not correct,
    )


async def _audit_all(
    store: RunStore, waiting: Iterator[_DueAudit], verifier: Verifier, progress: Progress
) -> None:
    while batch := list(islice(waiting, _CLIPS_AT_ONCE)):
        new = [one for one in batch if not store.audits.is_set_aside(one.key, one.basis)]
        made = iter(await verifier.audit([one.case for one in new if one.case.judged.audited]))
        store.audits.set_aside(
            (one.key, one.basis, next(made) if one.case.judged.audited else one.case.judged)
            for one in new
        )
        progress.advance(len(batch))


def _scores(folder: Path, request: VerifyJob, judge: Judge) -> Evaluation | None:
    if request.gold is None:
        return None
    answers = request.answers.by_name
    if not any(name in answers and parse_labels(one.cell) for name, one in request.gold.items()):
        raise SetupError(f"{folder}: none of its clips is named and labelled in the gold manifest")
    return evaluate(answers, request.gold, judge)


def _wheels(provenance: Provenance, given: Path | None) -> Wheels | None:
    """A run that chose its labels on the wheels can only be replayed on the same ones."""
    folder = given or (Path(provenance.wheels_folder) if provenance.wheels_folder else None)
    wheels = Wheels(folder) if folder and (given or folder.is_dir()) else None
    if provenance.wheels and not (wheels and wheels.hash == provenance.wheels):
        raise SetupError(f"{folder} does not hold the run's wheels; give those as --wheels")
    return wheels


def _own_reader(provenance: Provenance, hardware: Hardware, models: Path | None) -> SignalReader:
    own = provenance.settings
    hardware = find_hardware(hardware.device, own["precision"])
    media_models = MediaModels(
        hardware, own["face_detector"], "", own["language"], provenance.models, models
    )
    return SignalReader(media_models, own["without"])


def _catalogue(provenance: Provenance, given: Path | str) -> Callable[[Precedent], bool]:
    if provenance.index is None:
        return lambda _: False
    folder = given if isinstance(given, Path) else Path(provenance.index_folder or STARTER)
    index = read_index_if_any(folder) if folder.is_dir() or folder == given else None
    if index is None or index.summary.hash != provenance.index:
        log.warning(
            "%s no longer holds the run's index, so precedents are not looked up in it. "
            "If it has moved, give it as --index.",
            folder,
        )
        return lambda _: True
    entries = {(entry.name, entry.labels) for entry in index.catalogue}
    return lambda precedent: (precedent.name, precedent.labels) in entries

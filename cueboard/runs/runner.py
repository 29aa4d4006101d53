"""Starting or resuming a run: what it rests on, and which clips it still lacks."""

import logging
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from cueboard.core.clip import Clip, by_file
from cueboard.core.concurrency import for_each, in_thread
from cueboard.core.errors import OutageError, SetupError
from cueboard.core.progress import Progress
from cueboard.core.records import ModelUsed, digest
from cueboard.core.settings import RunSettings
from cueboard.core.textfile import printable
from cueboard.core.version import DECISION_RULES, VERSION
from cueboard.index.entry import CLIPS_FOR_A_BASELINE
from cueboard.index.summary import IndexSummary
from cueboard.pipeline.methods import RUN_ROLES
from cueboard.pipeline.scheme import Scheme
from cueboard.pipeline.setup import Setup
from cueboard.pipeline.speaker_baselines import SpeakerBaselines
from cueboard.runs.batch import read_all
from cueboard.runs.export import Summary, export
from cueboard.runs.provenance import Provenance
from cueboard.runs.store import RunStore, writing_run
from cueboard.sources.registry import precedent_statuses
from cueboard.sources.voice_precedent import SPEAKER_VOICE

if TYPE_CHECKING:
    from cueboard.pipeline.async_recognizer import AsyncRecognizer
    from cueboard.pipeline.models import Models
    from cueboard.runs.remote import RemoteModels, RemoteRecognizer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SharedModels:
    """For a caller that makes many runs with the same models."""

    models: Callable[[], Awaitable[Models | RemoteModels]]
    first: int | None
    """Only this many of the inputs are read for now."""
    doing: str


async def run_clips(
    clips: Sequence[Clip],
    out: Path,
    settings: RunSettings,
    *,
    show_progress: bool,
    shared: SharedModels | None = None,
) -> Summary:
    setup = Setup.read(settings)
    summary, keyed = setup.summary, {clip.key(): clip for clip in clips}
    spoken = _for_baselines(keyed, summary) if settings.speaker_baseline else {}

    def refuse_if_other(old: RunStore) -> None:
        now = _provenance(setup, old.binding_provenance(), spoken)
        rules = DECISION_RULES if keyed.keys() - old.answered() else now.decision_rules
        old.refuse_if_other(now.model_copy(update={"decision_rules": rules}))

    async with AsyncExitStack() as cleanup:
        store = cleanup.enter_context(writing_run(out, before_migrating=refuse_if_other))
        provenance = _provenance(setup, store.binding_provenance(), spoken)
        store.refuse_if_other(provenance)
        due = dict(islice(keyed.items(), shared.first if shared else None))
        waiting = {key: clip for key, clip in _still_waiting(keyed, store).items() if key in due}
        recognizer, baselines = None, SpeakerBaselines()
        if waiting:
            # A repair starts without precedent for the labels that it will learn.
            scheme = await in_thread(None, lambda: setup.scheme(learning=bool(shared)))
            store.refuse_if_other(provenance := _as_of_now(provenance, scheme, setup))
            if shared:
                models = await shared.models()
            else:
                from cueboard.runs.forecast import forecast  # imports the media libraries

                forecast(waiting, setup.method, store.shares_left())
                models = await _load(settings, provenance, cleanup, clips)
            recognizer = await models.recognizer(setup, scheme.vocabulary)
            provenance = provenance.model_copy(
                update={
                    "models": provenance.models | models.used,
                    "calibrated": recognizer.calibrated,
                }
            )
            if spoken:
                await _hear_speakers(
                    recognizer, list(spoken.values()), baselines, show=show_progress
                )
        store.begin(provenance, keyed, list(summary.prior) if summary else None)
        try:
            if recognizer:
                done, doing = len(due) - len(waiting), shared.doing if shared else "Reading"
                progress = Progress(
                    doing, len(due), done, show=show_progress, at_once=recognizer.at_once
                )
                with progress:
                    await read_all(recognizer, waiting, baselines, store, progress)
                with suppress(OutageError):  # Ray's workers are gone, and the clips say so
                    store.note_models(await models.loaded_later())
        except BaseException:
            with suppress(SetupError):  # on a full disk, the first fault is the one to tell
                export(store)
            raise
        exported = export(store)
    for source, count in exported.failed_votes.items():
        log.warning("%s has no vote on %d segments. Repeat the run to ask it again.", source, count)
    return exported


def _provenance(setup: Setup, earlier: Provenance | None, spoken: Collection[str]) -> Provenance:
    """What only new answers would settle is taken from the `earlier` ones."""
    settings = setup.settings
    now = Provenance(
        version=VERSION,
        decision_rules=DECISION_RULES,
        settings=settings.stored(RUN_ROLES),
        prompts=setup.prompts.hash,
        index=setup.summary.hash if setup.summary else None,
        standings=precedent_statuses(setup.summary),
        wheels=setup.wheels.hash if setup.wheels else None,
        baseline=digest(*sorted(spoken)) if spoken else None,
        models={},
        prompts_folder=_whereabouts(settings.prompts),
        index_folder=_whereabouts(settings.index),
        wheels_folder=_whereabouts(settings.wheels),
    )
    kept = ["version", "decision_rules", "labels", "meanings", "models", "calibrated"]
    if earlier and earlier.decision_rules != DECISION_RULES:
        # The built-in prompts have changed with the rules, so only the folder can be compared.
        kept += ["prompts"] * (earlier.prompts_folder == now.prompts_folder)
    return now.model_copy(update={key: getattr(earlier, key) for key in kept if earlier})


def _as_of_now(provenance: Provenance, scheme: Scheme, setup: Setup) -> Provenance:
    """For a run that is about to gain answers."""
    index = setup.summary
    searched = [channel.name for channel in setup.method.searched(index)] if index else []
    models = {
        f"{channel}_encoder": ModelUsed(name=one.name, revision=one.revision)
        for channel, one in (index.encoders.items() if index else ())
        if channel in searched
    }
    models |= {"label_encoder": scheme.encoder} if scheme.encoder else {}
    return provenance.model_copy(
        update={
            "version": VERSION,
            "decision_rules": DECISION_RULES,
            "labels": scheme.vocabulary.closed,
            "meanings": scheme.vocabulary.meanings,
            "models": provenance.models | models,
        }
    )


async def _load(
    settings: RunSettings, provenance: Provenance, cleanup: AsyncExitStack, clips: Sequence[Clip]
) -> Models | RemoteModels:
    if settings.ray:
        from cueboard.runs.remote import RemoteModels

        return await RemoteModels.load(settings, provenance.models, cleanup, clips)
    from cueboard.pipeline.models import Models  # imports torch, which takes seconds

    return await Models.load(settings, provenance.models, cleanup, clips)


def _whereabouts(folder: Path | str | None) -> str | None:
    return printable(str(folder.resolve())) if isinstance(folder, Path) else None


def _for_baselines(keyed: Mapping[str, Clip], index: IndexSummary | None) -> dict[str, Clip]:
    if not (index and SPEAKER_VOICE.space in index.channels):
        raise SetupError(
            "--speaker-baseline needs `full` or `quick`, and an index of voices with a `speaker` "
            f"column in which two or more have {CLIPS_FOR_A_BASELINE} clips each"
        )
    if not (spoken := {key: clip for key, clip in keyed.items() if clip.speaker and clip.path}):
        raise SetupError(
            "--speaker-baseline needs a manifest of recordings with a `speaker` column"
        )
    return spoken


async def _hear_speakers(
    recognizer: AsyncRecognizer | RemoteRecognizer,
    clips: Sequence[Clip],
    baselines: SpeakerBaselines,
    *,
    show: bool,
) -> None:
    async def hear(clip: Clip) -> None:
        baselines.add(str(clip.speaker), await recognizer.voices(clip))
        progress.advance()

    with Progress("Hearing speakers", len(clips), 0, show=show) as progress:
        await for_each(by_file(clips, lambda clip: clip), hear, recognizer.at_once)
    if brief := sorted(baselines.too_brief()):
        log.warning(
            "%d speakers have under %d clips and are read without a baseline: %s",
            len(brief),
            CLIPS_FOR_A_BASELINE,
            ", ".join(brief[:5]),
        )


def _still_waiting(keyed: Mapping[str, Clip], store: RunStore) -> dict[str, Clip]:
    answered = store.answered()
    waiting = {key: clip for key, clip in keyed.items() if key not in answered}
    if done := len(keyed) - len(waiting):
        log.info("%d of %d clips are already stored.", done, len(keyed))
    if others := len(answered) - done:
        log.warning(
            "%d stored answers are for other inputs, or for files that have changed. "
            "They stay in run.sqlite but leave the exports until those inputs are given again.",
            others,
        )
    return waiting

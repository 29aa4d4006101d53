"""A recording or a picture, put into words for a council that only reads."""

import tempfile
from pathlib import Path

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prose
from cueboard.core.clip import Clip
from cueboard.core.errors import ClipError
from cueboard.core.records import Picture
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.reply.records import Message
from cueboard.formats.inputs import gather_clips
from cueboard.media.still import read_still
from cueboard.pipeline.models import Models
from cueboard.pipeline.prediction import Failure
from cueboard.runs.runner import SharedModels, run_clips
from cueboard.runs.store import reading_run
from cueboard.scoring.lexicon import as_adjective
from cueboard.sources.board import by_agent

_DESCRIPTION = Prose(2, 96)


class Perception:
    def __init__(self, models: DialogueModels) -> None:
        self._models, self._loaded = models, list[Models]()
        settings = models.settings
        # Words and manner are all that is wanted, and `quick` loads no second language model.
        asked = "method" in settings.model_fields_set
        self._settings = settings if asked else settings.model_copy(update={"method": "quick"})

    async def hear(self, recording: Path) -> Message:
        clips = _clips(recording)

        async def lend() -> Models:
            if not self._loaded:
                self._loaded += [await Models.load(self._settings, {}, self._models.cleanup, clips)]
            return self._loaded[0]

        with tempfile.TemporaryDirectory() as folder:
            shared = SharedModels(lend, None, "Listening")
            await run_clips(clips, Path(folder), self._settings, show_progress=False, shared=shared)
            with reading_run(Path(folder)) as store:
                result = next(store.results())
        if isinstance(result, Failure):
            raise ClipError(result.error)
        if not result.transcript:
            raise ClipError(f"{recording.name}: no words were heard in it")
        verb = "sounds" if result.speech else "seems"
        label = as_adjective(result.labels[0])
        manner = [f"may be {label}" if result.weak_evidence else f"{verb} {label}"]
        manner += [claim.cue for claim in by_agent(result.board, "acoustic")[:1]]
        return Message(text=result.transcript, manner="; ".join(manner))

    async def see(self, picture: Path, asker: Asker) -> str:
        pixels = _pixels(picture)
        await self._models.open("visual")
        prompt = asker.prompts.render("reply/picture", (pixels,))
        if (description := await asker.prose("visual", prompt, _DESCRIPTION)) is None:
            raise asker.no_answer()
        return description


def _clips(recording: Path) -> list[Clip]:
    if not recording.is_file():
        raise ClipError(f"{recording}: no such recording")
    return gather_clips([recording], None)[:1]


def _pixels(picture: Path) -> Picture:
    try:
        still = read_still(picture) if picture.is_file() else None
    except ClipError as error:
        raise ClipError(f"{picture}: {error}") from error
    if still is None:
        raise ClipError(f"{picture}: {'not a picture' if picture.exists() else 'no such file'}")
    return still.pixels

"""A recording or a picture, put into words for a council that only reads."""

from pathlib import Path

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prose
from cueboard.core.errors import ClipError
from cueboard.core.records import Picture
from cueboard.core.settings import ReplySettings
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.reply.records import Message
from cueboard.media.still import read_still
from cueboard.pipeline.async_recognizer import AsyncRecognizer
from cueboard.pipeline.recognizer import answer_for, clip_of, open_recognizer
from cueboard.scoring.lexicon import as_adjective
from cueboard.sources.visual import VISUAL

_DESCRIPTION = Prose(2, 96)


class Perception:
    def __init__(self, models: DialogueModels[ReplySettings]) -> None:
        self._models = models
        self._recognizer: AsyncRecognizer | None = None
        settings = models.settings
        # Words and manner are all that is wanted, and `quick` loads no second language model.
        asked = "method" in settings.model_fields_set
        self._settings = settings if asked else settings.model_copy(update={"method": "quick"})

    async def hear(self, recording: Path) -> Message:
        clip = clip_of(recording)
        if self._recognizer is None:
            self._recognizer = await open_recognizer(self._settings, self._models.cleanup)
        result = await answer_for(clip, self._recognizer)
        if not result.transcript:
            raise ClipError(f"{recording.name}: no words were heard in it")
        verb = "sounds" if result.speech else "seems"
        label = as_adjective(result.labels[0])
        manner = [f"may be {label}" if result.weak_evidence else f"{verb} {label}"]
        manner += [claim.cue for claim in result.board if claim.manner][:1]
        return Message(text=result.transcript, manner="; ".join(manner))

    async def see(self, picture: Path, asker: Asker) -> str:
        pixels = _pixels(picture)
        await self._models.open(VISUAL.role)
        prompt = asker.prompts.render("reply/picture", (pixels,))
        if (description := await asker.prose(VISUAL.role, prompt, _DESCRIPTION)) is None:
            raise asker.no_answer()
        return description


def _pixels(picture: Path) -> Picture:
    try:
        still = read_still(picture) if picture.is_file() else None
    except ClipError as error:
        raise ClipError(f"{picture}: {error}") from error
    if still is None:
        raise ClipError(f"{picture}: {'not a picture' if picture.exists() else 'no such file'}")
    return still.pixels

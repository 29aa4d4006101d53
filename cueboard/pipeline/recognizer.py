"""`Recognizer`: load once, then answer for a file, an array or a text, with no run folder."""

import os
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from cueboard.core.clip import Clip
from cueboard.core.concurrency import KeptOpen, in_thread
from cueboard.core.errors import ClipError, SetupError
from cueboard.core.paths import AnyPath, as_path
from cueboard.core.settings import RunSettings
from cueboard.core.textfile import printable
from cueboard.formats.sidecars import Sidecars
from cueboard.formats.wave import write_wave
from cueboard.pipeline.config import load_settings
from cueboard.pipeline.journal import Journal
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.pipeline.setup import Setup

if TYPE_CHECKING:
    from cueboard.pipeline.async_recognizer import AsyncRecognizer


class Recognizer(KeptOpen):
    """It takes the settings of `run`, and gives the answers that `run` would."""

    def __init__(self, **options: Any) -> None:
        settings = load_settings(RunSettings, options)
        super().__init__()
        self._recognizer = self._start(lambda: open_recognizer(settings, self._cleanup))
        self._cleanup.callback(delattr, self, "_recognizer")  # or its models would outlive it

    def predict(
        self,
        path: AnyPath | None = None,
        *,
        text: str | None = None,
        sound: ArrayLike | None = None,
        rate: int | None = None,
    ) -> Prediction:
        """With a `path` or `sound`, `text` is its transcript. Raises CueboardError if it fails."""
        if not isinstance(path, str | os.PathLike | None):
            raise ClipError(f"`path` is a {type(path).__name__}; give an array as `sound=`")
        if path is not None and sound is not None:
            raise ClipError("give a `path` or a `sound`, but not both")
        if (sound is None) != (rate is None):
            raise ClipError("`sound` and its `rate`, in samples a second, go together")
        if not isinstance(text, str | None):
            raise ClipError(f"`text` is one string, and not a {type(text).__name__}")
        words = printable(text or "").strip() or None
        if sound is not None and rate is not None:
            with TemporaryDirectory() as folder:  # so that it is mixed and resampled as a file is
                write_wave(file := Path(folder, "sound"), sound, rate)
                return _without_path(self._predict(Clip("sound", file, words)))
        if path is not None:
            return self._predict(clip_of(as_path(path), words))
        if not words:
            raise ClipError("give a `path`, a `sound` or some `text`")
        return self._predict(Clip("text", text=words))

    def _predict(self, clip: Clip) -> Prediction:
        return self._run(lambda: answer_for(clip, self._recognizer))


async def open_recognizer(settings: RunSettings, cleanup: AsyncExitStack) -> AsyncRecognizer:
    if settings.speaker_baseline or settings.ray:
        raise SetupError("`speaker_baseline` and `ray` work on many clips at once, so use `run`")
    setup = Setup.read(settings)
    scheme = await in_thread(None, setup.scheme)
    from cueboard.pipeline.models import Models  # imports torch, which takes seconds

    models = await Models.load(settings, {}, cleanup)
    return await models.recognizer(setup, scheme.vocabulary)


def clip_of(path: Path, text: str | None = None) -> Clip:
    if not os.path.isfile(path):  # noqa: PTH113  (never raises)
        raise ClipError(f"{printable(str(path))[:300]}: no such recording")
    return Sidecars().attach(Clip(printable(path.stem), path, text))


async def answer_for(clip: Clip, recognizer: AsyncRecognizer) -> Prediction:
    if isinstance(result := await recognizer.predict(clip, Journal(), None), Failure):
        raise ClipError(result.error)
    return result


def _without_path(answer: Prediction) -> Prediction:
    parts = (_without_path(one) if isinstance(one, Prediction) else one for one in answer.timeline)
    return answer.model_copy(update={"path": None, "timeline": tuple(parts)})

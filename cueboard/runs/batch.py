"""Reading a run's waiting clips side by side, and storing each as it ends."""

import logging
from collections.abc import Mapping
from itertools import takewhile
from typing import TYPE_CHECKING

from cueboard.core.clip import Clip, by_file
from cueboard.core.concurrency import for_each
from cueboard.core.errors import OutageError
from cueboard.core.progress import Progress
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.pipeline.speaker_baselines import SpeakerBaselines
from cueboard.runs.store import RunStore

if TYPE_CHECKING:
    from cueboard.pipeline.async_recognizer import AsyncRecognizer
    from cueboard.runs.remote import RemoteRecognizer

log = logging.getLogger(__name__)

_OUTAGES_IN_A_ROW = 8  # then the model is down, and trying the rest would only waste time


async def read_all(
    recognizer: AsyncRecognizer | RemoteRecognizer,
    waiting: Mapping[str, Clip],
    baselines: SpeakerBaselines,
    store: RunStore,
    progress: Progress,
) -> None:
    outages = 0

    async def read(key: str) -> None:
        nonlocal outages
        clip = waiting[key]
        result: Prediction | Failure
        try:
            result = await recognizer.predict(
                clip, store.journal(key, progress), baselines.of(clip.speaker)
            )
            if outages < _OUTAGES_IN_A_ROW:  # past that, no new clip is begun
                outages = 0
        except OutageError as error:
            outages += 1
            result = Failure.of(clip, f"{clip.blame(error)}; run again to retry it", retry=True)
        store.save(key, result)
        if result.error:
            log.warning("%s", result.error)
        progress.advance()

    keys = takewhile(lambda _: outages < _OUTAGES_IN_A_ROW, by_file(waiting, waiting.__getitem__))
    await for_each(keys, read, recognizer.at_once)
    if outages >= _OUTAGES_IN_A_ROW:
        log.warning("The model is not answering. Run the same command again when it is back.")

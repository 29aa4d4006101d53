"""Reading a run's waiting clips side by side, and storing each as it ends."""

import logging
from collections.abc import Mapping
from itertools import takewhile
from typing import TYPE_CHECKING

from cueboard.concurrency import for_each
from cueboard.errors import OutageError
from cueboard.media.clip import Clip, by_file
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.pipeline.speaker_baselines import SpeakerBaselines
from cueboard.progress import Progress
from cueboard.runs.store import RunStore

if TYPE_CHECKING:
    from cueboard.pipeline.pipeline import Pipeline
    from cueboard.runs.remote import RemotePipeline

log = logging.getLogger(__name__)

_OUTAGES_IN_A_ROW = 8  # then the model is down, and trying the rest would only waste time


async def read_all(
    pipeline: "Pipeline | RemotePipeline",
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
            result = await pipeline.predict(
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
    await for_each(keys, read, pipeline.at_once)
    if outages >= _OUTAGES_IN_A_ROW:
        log.warning("The model is not answering. Run the same command again when it is back.")

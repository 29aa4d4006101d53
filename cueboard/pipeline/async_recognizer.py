"""The path of one clip, from its file to its answer. `Recognizer`, `run`, `repair` and `reply`
all go through it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cueboard.backbone.asker import Asker
from cueboard.backbone.bias import Biases
from cueboard.backbone.protocol import Malformed
from cueboard.backbone.roles import Backbones
from cueboard.core.clip import Clip
from cueboard.core.concurrency import for_each, in_thread
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError, OutageError, SetupError, is_worth_retrying
from cueboard.core.hardware import compute
from cueboard.core.records import Floats
from cueboard.core.textfile import printable
from cueboard.core.turns import speaker_key
from cueboard.media.opened import OpenedClip
from cueboard.media.segments import Segment
from cueboard.media.signals import SignalReader, Signals
from cueboard.media.usual import usual_of
from cueboard.pipeline.earlier_turns import EarlierTurns
from cueboard.pipeline.journal import Journal
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer, Failure, Prediction
from cueboard.pipeline.retrieval import Retriever
from cueboard.pipeline.setup import Setup
from cueboard.pipeline.speaker_baselines import Baseline, Heard
from cueboard.pipeline.timeline import summarise
from cueboard.scoring.vocabulary import EVERYDAY_PRIOR, Vocabulary
from cueboard.sources.context import Context, Retrieved

_OUTAGES_IN_A_ROW = 8  # then the model is down, and the fault is no one segment's


@dataclass
class AsyncRecognizer:
    setup: Setup
    reader: SignalReader
    backbones: Backbones
    retriever: Retriever | None
    vocabulary: Vocabulary
    panel: Panel
    calibrated: bool
    at_once: int
    reads_beside: bool
    """Whether media is decoded while the models work, which pays where they are on a GPU."""
    _biases: Biases = field(default_factory=Biases)

    def __post_init__(self) -> None:
        self._places = asyncio.Semaphore(self.at_once)  # bounds the frames held in memory
        self._opening = asyncio.Lock()
        settings = self.setup.settings
        # The paper and its baselines read each clip alone.
        reads_turns = settings.context and self.setup.method.pools_votes
        self._turns = (
            EarlierTurns(self.reader) if reads_turns and "words" not in settings.without else None
        )

    async def predict(
        self, clip: Clip, journal: Journal, baseline: Baseline | None
    ) -> Prediction | Failure:
        """Raises OutageError if a model cannot be asked, and SetupError if the run must stop.

        `baseline` is that of the clip's speaker, under `--speaker-baseline`.
        """
        meter, result = Meter(), None
        voice = baseline.voice if baseline else None
        try:
            # A long recording fills every place, so the next waits instead of filling the disk.
            async with self._opening:
                opened = await compute(self.reader.open, clip, meter, journal.planned())
                if baseline:
                    opened = replace(opened, usual={speaker_key(clip.speaker): baseline.usual})
                if opened.is_long:
                    opened = await compute(self._with_own_usual, opened, meter)
                    result = await self._timeline(clip, opened, voice, journal, meter)
            if not opened.is_long:
                result = await self._segment(clip, opened, 0, voice, meter)
            if result is None:
                raise ClipError("there is nothing to read: no speech, no face and no text")
        except OutageError, SetupError:
            raise
        except Exception as error:  # whatever one file does, the batch goes on
            result = Failure.of(clip, clip.blame(error), retry=is_worth_retrying(error))
        place = {"dialogue": clip.dialogue, "turn": clip.turn}
        return result.model_copy(update={"cost": meter.stages, **place})

    async def voices(self, clip: Clip) -> Heard:
        """For its speaker's baseline. A bad clip is reported when it is read."""
        assert self.retriever
        try:
            opened = await compute(self.reader.open, clip, Meter())
        except SetupError:
            raise
        except Exception:
            return Heard([], [])
        own = (await compute(self.reader.deliveries, opened)).get(speaker_key(clip.speaker), [])
        return Heard(await compute(self.retriever.voices, opened), own)

    def _with_own_usual(self, opened: OpenedClip, meter: Meter) -> OpenedClip:
        """A recording's own speech comes before other clips', as it has the same microphone."""
        with meter.timing("prosody"):
            samples = self.reader.deliveries(opened).items()
        usual = {speaker: usual_of(own) or opened.usual.get(speaker) for speaker, own in samples}
        return replace(opened, usual=usual)

    async def _timeline(
        self,
        clip: Clip,
        opened: OpenedClip,
        baseline: Floats | None,
        journal: Journal,
        meter: Meter,
    ) -> Prediction | Failure | None:
        found: dict[int, Prediction | Failure | None] = dict(journal.finished())
        journal.begin(opened.segments)
        outages: list[OutageError] = []

        async def read(number: int) -> None:
            own, segment = Meter(), opened.segments[number]
            try:
                result = await self._segment(clip, opened, number, baseline, own)
                outages.clear()
            except OutageError as error:
                outages.append(error)
                if len(outages) >= _OUTAGES_IN_A_ROW:
                    raise
                result = _failure(clip, segment, error)
            placed = {"cost": own.stages, "turn": number + 1}
            found[number] = result and result.model_copy(update=placed)
            journal.keep(number, found[number])

        numbers = range(len(opened.segments))
        await for_each([n for n in numbers if n not in found], read, self.at_once)
        timeline = [result for number in numbers if (result := found[number])]
        for stage, cost in (item for result in timeline for item in result.cost.items()):
            meter.add(stage, cost)
        if outages and not any(isinstance(one, Prediction) for one in timeline):
            raise outages[0]
        if not timeline:
            return None
        whole = summarise(timeline, opened.end, clip.speaker, self.vocabulary.judge.class_of)
        return whole.model_copy(update={"start": opened.start, "end": opened.end})

    async def _segment(
        self, clip: Clip, opened: OpenedClip, number: int, baseline: Floats | None, meter: Meter
    ) -> Prediction | Failure | None:
        segment = opened.segments[number]
        asker = Asker(self.backbones, self.setup.prompts, self._biases, meter)
        start, end = _times(clip, segment)
        try:
            async with self._places:
                signals = await self._read(opened, segment, meter)
                if signals.is_empty:
                    return None
                if self._turns and (number or clip.earlier):
                    signals = await compute(self._turns.added_to, signals, clip, number, meter)
                if self.retriever and opened.recording and (opened.is_long or clip.is_stretch):
                    known = await compute(self.retriever.as_indexed, opened, segment)
                    signals = replace(signals, opened=known)
                with meter.timing("decode"):
                    media = opened.hashes(segment, signals.frames)
                answer = await self._answer(signals, baseline, asker, meter)
        except OutageError, SetupError:
            raise
        except Exception as error:  # whatever one segment does, the recording goes on
            return _failure(clip, segment, error, asker.malformed)
        return Prediction(
            name=clip.name,
            start=start,
            end=end,
            speaker=segment.speaker,
            path=printable(str(clip.path.resolve())) if clip.path else None,
            media=media,
            transcript=signals.transcript,
            unsure_words=signals.unsure_words,
            earlier=signals.earlier,
            subtitles=opened.subtitles if segment.text else None,
            frames=signals.all_shots,
            whose_face=signals.whose_face,
            speech=signals.speech,
            malformed=tuple(asker.malformed),
            **dict(answer),
        )

    async def _read(self, opened: OpenedClip, segment: Segment, meter: Meter) -> Signals:
        if not self.reads_beside:
            return await compute(self.reader.read, opened, segment, meter)
        words = await compute(self.reader.words, opened, segment, meter)
        return await in_thread(None, lambda: self.reader.read(opened, segment, meter, words))

    async def _answer(
        self, signals: Signals, baseline: Floats | None, asker: Asker, meter: Meter
    ) -> Answer:
        if self.retriever:
            retrieved = await self.retriever.find(signals, baseline, meter)
        else:
            retrieved = Retrieved(self.vocabulary.prior(EVERYDAY_PRIOR))
        context = Context(signals, retrieved, self.vocabulary, asker, self.setup.settings)
        answer = await self.setup.method.answer(context, self.panel)
        found = {"in_index": retrieved.in_index, "failed_votes": context.failed_votes}
        return answer.model_copy(update=found)


def _times(clip: Clip, segment: Segment) -> tuple[float | None, float | None]:
    """A row of text has only those that it was given."""
    return (segment.start, segment.end) if clip.path else (clip.start, clip.end)


def _failure(
    clip: Clip, segment: Segment, error: Exception, malformed: Sequence[Malformed] = ()
) -> Failure:
    start, end = _times(clip, segment)
    return Failure(
        name=clip.name,
        start=start,
        end=end,
        speaker=segment.speaker,
        error=clip.blame(error),
        retry=is_worth_retrying(error),
        malformed=tuple(malformed),
    )

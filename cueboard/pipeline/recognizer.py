"""The path of one clip, from its file to its stored record."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cueboard.backbone.asker import Asker
from cueboard.backbone.bias import Biases
from cueboard.backbone.prompt_set import PromptSet
from cueboard.backbone.protocol import Malformed
from cueboard.backbone.roles import Backbones
from cueboard.core.clip import Clip
from cueboard.core.concurrency import for_each, in_thread
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError, OutageError, SetupError, is_worth_retrying
from cueboard.core.hardware import compute
from cueboard.core.records import Floats
from cueboard.core.settings import Settings
from cueboard.core.textfile import printable
from cueboard.media.opened import OpenedClip
from cueboard.media.segments import Segment
from cueboard.media.signals import SignalReader, Signals
from cueboard.pipeline import baselines, full, paper, quick
from cueboard.pipeline.earlier_turns import EarlierTurns
from cueboard.pipeline.journal import Journal
from cueboard.pipeline.prediction import Answer, Failure, Prediction
from cueboard.pipeline.retrieval import Retrieved, Retriever
from cueboard.pipeline.timeline import summarise
from cueboard.scoring.vocabulary import EVERYDAY_PRIOR, Vocabulary
from cueboard.sources.acoustic import AcousticAgent
from cueboard.sources.agent import Agent
from cueboard.sources.board import AgentName
from cueboard.sources.lexical import LexicalAgent
from cueboard.sources.visual import VisualAgent

_OUTAGES_IN_A_ROW = 8  # then the model is down, and the fault is no one segment's


@dataclass
class AsyncRecognizer:
    settings: Settings
    reader: SignalReader
    backbones: Backbones
    prompts: PromptSet
    retriever: Retriever | None
    vocabulary: Vocabulary
    weights: Mapping[str, float]
    calibrated: bool
    at_once: int
    reads_beside: bool
    """Whether media is decoded while the models work, which pays where they are on a GPU."""
    _biases: Biases = field(default_factory=Biases)

    def __post_init__(self) -> None:
        self._places = asyncio.Semaphore(self.at_once)  # bounds the frames held in memory
        self._opening = asyncio.Lock()
        self._context = EarlierTurns(self.reader) if self.settings.reads_context else None

    async def predict(
        self, clip: Clip, journal: Journal, baseline: Floats | None
    ) -> Prediction | Failure:
        """Raises OutageError if a model cannot be asked, and SetupError if the run must stop.

        `baseline` is the mean voice of the clip's speaker, under `--speaker-baseline`.
        """
        meter, result = Meter(), None
        try:
            # A long recording fills every place, so the next waits instead of filling the disk.
            async with self._opening:
                source = await compute(self.reader.open, clip, meter, journal.planned())
                if source.is_long:
                    result = await self._timeline(clip, source, baseline, journal, meter)
            if not source.is_long:
                result = await self._segment(clip, source, 0, baseline, meter)
            if result is None:
                raise ClipError("there is nothing to read: no speech, no face and no text")
        except (OutageError, SetupError):
            raise
        except Exception as error:  # whatever one file does, the batch goes on
            result = Failure.of(clip, clip.blame(error), retry=is_worth_retrying(error))
        place = {"dialogue": clip.dialogue, "turn": clip.turn}
        return result.model_copy(update={"cost": meter.stages, **place})

    async def voices(self, clip: Clip) -> list[Floats]:
        """For its speaker's baseline. A bad clip is reported when it is read."""
        assert self.retriever
        try:
            source = await compute(self.reader.open, clip, Meter())
        except SetupError:
            raise
        except Exception:
            return []
        return await compute(self.retriever.voices, source)

    async def _timeline(
        self,
        clip: Clip,
        source: OpenedClip,
        baseline: Floats | None,
        journal: Journal,
        meter: Meter,
    ) -> Prediction | Failure | None:
        found: dict[int, Prediction | Failure | None] = dict(journal.finished())
        journal.begin(source.segments)
        outages: list[OutageError] = []

        async def read(number: int) -> None:
            own, segment = Meter(), source.segments[number]
            try:
                result = await self._segment(clip, source, number, baseline, own)
                outages.clear()
            except OutageError as error:
                outages.append(error)
                if len(outages) >= _OUTAGES_IN_A_ROW:
                    raise
                result = _failure(clip, segment, error)
            placed = {"cost": own.stages, "turn": number + 1}
            found[number] = result and result.model_copy(update=placed)
            journal.keep(number, found[number])

        numbers = range(len(source.segments))
        await for_each([n for n in numbers if n not in found], read, self.at_once)
        timeline = [result for number in numbers if (result := found[number])]
        for stage, cost in (item for result in timeline for item in result.cost.items()):
            meter.add(stage, cost)
        if outages and not any(isinstance(one, Prediction) for one in timeline):
            raise outages[0]
        if not timeline:
            return None
        whole = summarise(timeline, source.end, clip.speaker, self.vocabulary.judge.class_of)
        return whole.model_copy(update={"start": source.start, "end": source.end})

    async def _segment(
        self, clip: Clip, source: OpenedClip, number: int, baseline: Floats | None, meter: Meter
    ) -> Prediction | Failure | None:
        segment = source.segments[number]
        asker = Asker(self.backbones, self.prompts, self._biases, meter)
        start, end = _times(clip, segment)
        try:
            async with self._places:
                signals = await self._read(source, segment, meter)
                if signals.is_empty:
                    return None
                if self._context and (number or clip.earlier):
                    earlier = await compute(self._context.before, clip, source, number, meter)
                    signals = replace(signals, earlier=earlier)
                if source.recording and (source.is_long or clip.is_stretch):
                    signals = replace(
                        signals, source=await self._as_indexed(source, segment, meter)
                    )
                with meter.timing("decode"):
                    media = source.hashes(segment, signals.frames)
                answer = await self._answer(signals, baseline, asker, meter)
        except (OutageError, SetupError):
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
            earlier=signals.earlier,
            subtitles=source.subtitles if segment.text else None,
            frames=signals.shots,
            whose_face=signals.whose_face,
            speech=signals.speech,
            malformed=tuple(asker.malformed),
            **dict(answer),
        )

    async def _as_indexed(self, source: OpenedClip, segment: Segment, meter: Meter) -> OpenedClip:
        """Under whichever of the segment's identities the index holds, or it would find itself."""
        if self.retriever is None:
            return source
        own = await compute(lambda: list(source.identities(segment)))
        for identity in dict.fromkeys([source.identity, *own]):
            known = replace(source, identity=identity)
            nothing_to_encode = Signals(known, Segment(0.0, 0.0), (), (), (), "")
            if (await self.retriever.find(nothing_to_encode, None, meter)).in_index:
                return known
        return source

    async def _read(self, source: OpenedClip, segment: Segment, meter: Meter) -> Signals:
        if not self.reads_beside:
            return await compute(self.reader.read, source, segment, meter)
        words = await compute(self.reader.words, source, segment, meter)
        return await in_thread(None, lambda: self.reader.read(source, segment, meter, words))

    async def _answer(
        self, signals: Signals, baseline: Floats | None, asker: Asker, meter: Meter
    ) -> Answer:
        method, vocabulary = self.settings.method, self.vocabulary
        if method in ("direct", "cot"):
            return await baselines.answer(signals, asker, vocabulary, reasoned=method == "cot")
        agents: Mapping[AgentName, Agent] = {
            "visual": VisualAgent(signals, asker, self.settings.face_frames),
            "acoustic": AcousticAgent(signals, asker),
            "lexical": LexicalAgent(signals, asker),
        }
        retrieved = await self._retrieve(signals, baseline, meter)
        if method == "paper":
            answer = await paper.answer(
                agents, retrieved.precedents, asker, vocabulary, self.settings.critic
            )
        elif method == "quick":
            answer = quick.answer(agents, retrieved, signals.transcript, vocabulary)
        else:
            answer = await full.answer(
                agents,
                retrieved,
                signals,
                asker,
                vocabulary,
                self.weights,
                self.settings.critic,
            )
        return answer.model_copy(update={"in_index": retrieved.in_index})

    async def _retrieve(self, signals: Signals, baseline: Floats | None, meter: Meter) -> Retrieved:
        if self.retriever is None:
            return Retrieved(self.vocabulary.prior(EVERYDAY_PRIOR))
        return await self.retriever.find(signals, baseline, meter)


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

"""From a clip to what the agents read: frames with faces, measured speech and words."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from cueboard.core.clip import Clip
from cueboard.core.concurrency import stop_if_cancelled
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError
from cueboard.core.hardware import compute
from cueboard.core.recent import Recent
from cueboard.core.records import Floats, Picture
from cueboard.core.turns import Turn, same_speaker, speaker_key
from cueboard.media.alignment import Word, WordTimes, align
from cueboard.media.decoded import Decodings
from cueboard.media.face_reader import FaceReader
from cueboard.media.face_track import Peak
from cueboard.media.faces import crop_face
from cueboard.media.forcing import Forced
from cueboard.media.frames import Frame
from cueboard.media.hearing import Heard, hear
from cueboard.media.models import MediaModels
from cueboard.media.observations import Delivery, Prosody, Shot, Speech, WhoseFace
from cueboard.media.opened import OpenedClip, open_clip
from cueboard.media.planning import plan, with_text
from cueboard.media.prosody import measure_prosody
from cueboard.media.segments import Segment, Stretch
from cueboard.media.sound import Sound
from cueboard.media.usual import samples_by_speaker
from cueboard.media.whose_face import choose_face

MAX_SEGMENT_CHARACTERS = 5_000
MAX_CHARACTERS = 1_000_000
_UNCLEAR_FACE = 0.5


@dataclass(frozen=True)
class Signals:
    opened: OpenedClip
    segment: Segment
    frames: tuple[Frame, ...]
    shots: tuple[Shot, ...]
    speech: tuple[Speech, ...]
    transcript: str
    times: WordTimes
    whose_face: WhoseFace | None = None
    earlier: tuple[Turn, ...] = ()
    earlier_times: Mapping[Turn, Callable[[], WordTimes | None]] = field(default_factory=dict)
    """For those of the earlier turns that are in this recording."""
    peaks: tuple[Peak, ...] = ()
    """Where the chosen face does most, in order of time; or one frame where it does nothing."""
    unsure_words: str = ""
    """The transcriber's guess, where it is too unsure for a transcript."""

    async def words(self) -> tuple[Word, ...]:
        """Those whose times can be known. The first call runs Whisper, so ask only if need be."""
        return await compute(lambda: self.times.words) if self.segment.speech else ()

    async def when(self, begin: int, end: int) -> Stretch | None:
        """That part of the transcript is said."""
        if not self.times.fills_the_speech(begin, end):
            await self.words()
        return self.times.of(begin, end)

    async def when_earlier(self, turn: Turn) -> Stretch | None:
        """A long turn's text is the end of its transcript."""
        if turn not in self.earlier_times:
            return None

        def find() -> Stretch | None:
            times = self.earlier_times[turn]()
            whole = len(times.transcript) if times else 0
            return times.of(whole - len(turn.text), whole) if times else None

        return await compute(find)

    @property
    def all_shots(self) -> tuple[Shot, ...]:
        sampled = len(self.shots)
        return (*self.shots, *(peak.shot for peak in self.peaks if peak.shot.frame >= sampled))

    def frame(self, number: int) -> Frame:
        """Of `all_shots`."""
        return self.frames[number] if number < len(self.frames) else self.peak(number).frame

    def peak(self, frame: int) -> Peak:
        return next(peak for peak in self.peaks if peak.shot.frame == frame)

    def is_own(self, turn: Turn) -> bool:
        return same_speaker(turn.speaker, self.segment.speaker)

    @property
    def face_support(self) -> float:
        """A face that may be a listener's counts for less."""
        return _UNCLEAR_FACE if self.whose_face == "unclear" else 1.0

    @property
    def is_empty(self) -> bool:
        return not (self.speech or self.transcript or any(shot.faces for shot in self.shots))

    def face_shots(self, most: int) -> list[Shot]:
        """Evenly spread among the frames that show the chosen face."""
        shots = [shot for shot in self.shots if shot.chosen]
        count = min(most, len(shots))
        return [shots[(2 * part + 1) * len(shots) // (2 * count)] for part in range(count)]

    def face(self, shot: Shot, margin: float = 0.1) -> Picture:
        assert shot.chosen
        return crop_face(self.frames[shot.frame], shot.chosen, margin)


class SignalReader:
    _REMEMBERED = 4096  # a turn's words are asked for again by those after it
    _FACES = FaceReader

    def __init__(
        self,
        media_models: MediaModels,
        without: Collection[str],
        speakers: int | None = None,
        *,
        prosody: bool = True,
        peaks: int = 0,
    ) -> None:
        """It gives nothing of the sound, picture or words that are named in `without`.

        `peaks` is the most frames to find in which the face's actions peak.
        """
        self._most_peaks = peaks
        self._media_models, self._without, self._speakers = media_models, without, speakers
        self._prosody, self.faces = prosody, self._FACES(media_models)
        self._recent, self._decodings = Recent(self._REMEMBERED), Decodings()
        self._prosodies = Recent(4 * self._REMEMBERED)

    def open(self, clip: Clip, meter: Meter, planned: Sequence[Segment] = ()) -> OpenedClip:
        """`planned` are a long recording's segments, from an earlier start."""
        if len(clip.text or "") > MAX_CHARACTERS:
            raise ClipError(f"its text is over the limit of {MAX_CHARACTERS:,} characters")
        opened = self.open_unplanned(clip, meter)
        if not opened.is_long:
            return opened
        if not (segments := planned):
            with meter.timing("speakers"):
                segments = plan(opened, clip, self._voiceprints, self._speakers)
            if clip.text:
                segments = with_text(segments, clip, lambda one: self.hear(opened, one, meter).text)
        return replace(opened, segments=tuple(segments))

    def open_unplanned(self, clip: Clip, meter: Meter) -> OpenedClip:
        return open_clip(clip, self.find_speech, meter, self._decodings)

    def words(self, opened: OpenedClip, segment: Segment, meter: Meter) -> str:
        if len(segment.text or "") > MAX_SEGMENT_CHARACTERS:
            raise ClipError(
                f"its text is over the limit of {MAX_SEGMENT_CHARACTERS:,} characters "
                "for one utterance; split it into rows"
            )
        if "words" in self._without:
            return ""
        if segment.text is not None:
            return segment.text
        heard = self.hear(opened, segment, meter)
        return heard.text if heard.is_sure else ""

    def read(
        self, opened: OpenedClip, segment: Segment, meter: Meter, words: str | None = None
    ) -> Signals:
        """Given its `words`, it needs no GPU, and several threads may call it at once."""
        transcript = self.words(opened, segment, meter) if words is None else words
        known = transcript or segment.text is not None or "words" in self._without
        guess = "" if known else self.hear(opened, segment, meter).text
        sound = opened.sound
        if "sound" in self._without:
            segment, sound = replace(segment, speech=()), sound[:0]
        with meter.timing("decode"):
            frames = self.frames(opened, segment, glimpses=True)
        with meter.timing("faces"):
            faces = [tuple(self.faces.find(opened, frame)) for frame in frames]
            is_face = partial(self.faces.is_face, opened)
            shots, whose = choose_face(frames, faces, segment, sound, is_face)
        with meter.timing("actions"):
            held = tuple(replace(frame, glimpses=()) for frame in frames)
            peaks = self.faces.peaks(opened, segment, held, shots, self._most_peaks)
        with meter.timing("prosody"):
            speech = self.measure(opened, segment) if self._prosody else ()
        times = self.word_times(opened, segment, transcript, meter)
        return Signals(
            opened,
            segment,
            held,
            shots,
            speech,
            transcript,
            times,
            whose,
            peaks=peaks,
            unsure_words=guess,
        )

    def find_speech(self, sound: Sound) -> list[Stretch]:
        return self._media_models.finder.find(sound)

    def measure(self, opened: OpenedClip, segment: Segment) -> tuple[Speech, ...]:
        usual = opened.usual.get(speaker_key(segment.speaker))
        ends = [segment.previous_speech_end, *(end for _, end in segment.speech)]
        return tuple(
            Speech(
                start=start,
                end=end,
                prosody=self.prosody(opened, start, end).model_copy(update=more),
            )
            for (start, end), before in zip(segment.speech, ends, strict=False)
            for more in [{"pause_before": round(start - before, 2), "usual": usual}]
        )

    def deliveries(self, opened: OpenedClip) -> dict[str, list[Delivery]]:
        """A sample of each speaker's, by `speaker_key`."""
        samples = {} if "sound" in self._without else samples_by_speaker(opened.segments)
        return {
            speaker: [self.prosody(opened, start, end).delivery for start, end in sample]
            for speaker, sample in samples.items()
        }

    def prosody(self, opened: OpenedClip, start: float, end: float) -> Prosody:
        """Tracking pitch is slow, and a stretch of a speaker's sample is read later as well."""
        stop_if_cancelled()
        return self._prosodies.get(
            (opened.file, start, end), lambda: measure_prosody(opened.sound, start, end, start)
        )

    def frames(
        self, opened: OpenedClip, segment: Segment, *, glimpses: bool = False
    ) -> list[Frame]:
        return [] if "picture" in self._without else opened.frames(segment, glimpses=glimpses)

    def hear(self, opened: OpenedClip, segment: Segment, meter: Meter) -> Heard:
        if not segment.speech:  # Whisper invents words for silence
            return Heard()
        with meter.timing("transcript"):
            return self._recent.get(
                (opened.file, segment.start, segment.end, segment.speech),
                lambda: hear(self._media_models.transcriber, opened.voice(segment)),
            )

    def word_times(
        self, opened: OpenedClip, segment: Segment, transcript: str, meter: Meter
    ) -> WordTimes:
        """It works nothing out until it is asked."""
        speech, heard = () if "sound" in self._without else segment.speech, segment.text is None

        def force(start: float) -> Forced:
            voice = opened.excerpt(start, segment.voiced[1])
            whole = heard and start == segment.voiced[0]
            return self._media_models.transcriber.force(voice, transcript, transcribed=whole)

        def words() -> tuple[Word, ...]:
            with meter.timing("word_times"):
                return align(transcript, force, segment, heard=heard)

        key = opened.file, segment.start, segment.end, speech, transcript, heard
        return WordTimes(transcript, speech, lambda: self._recent.get(key, words))

    def _voiceprints(self, voices: Iterable[Floats]) -> Floats:
        return self._media_models.voiceprints.of(voices)

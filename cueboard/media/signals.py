"""From a clip to what the agents read: frames with faces, measured speech and words."""

import threading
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
from cueboard.media.face_actions import Moment
from cueboard.media.face_crop import Square, aligned
from cueboard.media.face_meter import FaceMeter
from cueboard.media.face_track import ChosenFace, Peak
from cueboard.media.faces import crop_face, find_faces, find_still_faces
from cueboard.media.forcing import Forced
from cueboard.media.frames import Frame
from cueboard.media.models import MediaModels
from cueboard.media.observations import Box, Delivery, Prosody, Shot, Speech, WhoseFace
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
_SECOND_LOOK = 0.5, 256  # the margin and pixels of its crop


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
        self._prosody, self._detecting = prosody, threading.Lock()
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
                segments = with_text(segments, clip, lambda one: self.hear(opened, one, meter))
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
        return self.hear(opened, segment, meter) if segment.text is None else segment.text

    def read(
        self, opened: OpenedClip, segment: Segment, meter: Meter, words: str | None = None
    ) -> Signals:
        """Given its `words`, it needs no torch model, and several threads may call it at once."""
        transcript = self.words(opened, segment, meter) if words is None else words
        sound = opened.sound
        if "sound" in self._without:
            segment, sound = replace(segment, speech=()), sound[:0]
        with meter.timing("decode"):
            frames = self.frames(opened, segment, glimpses=True)
        with meter.timing("faces"):
            faces = [tuple(self.faces(opened, frame)) for frame in frames]
            shots, whose = choose_face(frames, faces, segment, sound, partial(self.is_face, opened))
        with meter.timing("actions"):
            held = tuple(replace(frame, glimpses=()) for frame in frames)
            peaks = self._peaks(opened, segment, held, shots)
        with meter.timing("prosody"):
            speech = self.measure(opened, segment) if self._prosody else ()
        times = self.word_times(opened, segment, transcript, meter)
        return Signals(opened, segment, held, shots, speech, transcript, times, whose, peaks=peaks)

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

    def faces(self, opened: OpenedClip, frame: Frame) -> list[Box]:
        with self._detecting:
            models = self._media_models
            if opened.still:
                return find_still_faces(models.detector, frame, models.face_probes.is_face)
            return find_faces(models.detector, frame)

    def faces_at_a_second_look(self, frame: Frame) -> list[Box]:
        with self._detecting:
            return find_faces(self._media_models.second_detector, frame)

    @property
    def face_meter(self) -> FaceMeter:
        with self._detecting:
            return self._media_models.face_meter

    def is_face(self, opened: OpenedClip, frame: Frame, box: Box) -> bool:
        """Meters miss profiles, so the detector gets a second look, closer and in a mirror.

        A picture that is all face has no surroundings that could have been taken for one.
        """
        whole = opened.still and box[2] >= round(frame.pixels.shape[1] * frame.scale)
        if whole or self.face_meter.measure(frame, box):
            return True
        crop = aligned(frame, Square.of_box(box), *_SECOND_LOOK)[:, ::-1].copy()
        with self._detecting:
            again = self._media_models.detector.detect(crop)
        return any(x < len(crop) / 2 < x + w and y < len(crop) / 2 < y + h for x, y, w, h in again)

    def _peaks(
        self, opened: OpenedClip, segment: Segment, frames: Sequence[Frame], shots: Sequence[Shot]
    ) -> tuple[Peak, ...]:
        if not (self._most_peaks and any(shot.chosen for shot in shots)):
            return ()
        decode = None if opened.still else partial(opened.frames_at, segment)
        detect, is_face = partial(self.faces, opened), partial(self.is_face, opened)
        face = ChosenFace(frames, shots, self.face_meter, decode, detect, is_face)
        return face.peaks(self.track(opened, segment, face), self._most_peaks)

    def track(self, opened: OpenedClip, segment: Segment, face: ChosenFace) -> list[Moment]:
        return face.track(segment.start, segment.end)

    def hear(self, opened: OpenedClip, segment: Segment, meter: Meter) -> str:
        if not segment.speech:  # Whisper invents words for silence
            return ""
        with meter.timing("transcript"):
            return self._recent.get(
                (opened.file, segment.start, segment.end, segment.speech),
                lambda: self._media_models.transcriber.transcribe(opened.voice(segment)),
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

"""From a clip to what the agents read: frames with faces, measured speech and words."""

import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from cueboard.core.clip import Clip
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError
from cueboard.core.recent import Recent
from cueboard.core.records import Floats, Picture
from cueboard.core.turns import Turn, same_speaker
from cueboard.media.decoded import Decodings
from cueboard.media.faces import crop_face, find_faces, find_still_faces
from cueboard.media.frames import Frame
from cueboard.media.models import MediaModels
from cueboard.media.observations import Box, Shot, Speech, WhoseFace
from cueboard.media.opened import OpenedClip, open_clip
from cueboard.media.planning import plan, with_text
from cueboard.media.prosody import measure_prosody
from cueboard.media.segments import Segment, Stretch
from cueboard.media.sound import Sound
from cueboard.media.whose_face import choose_face

MAX_SEGMENT_CHARACTERS = 5_000
MAX_CHARACTERS = 1_000_000
_UNCLEAR_FACE = 0.5


@dataclass(frozen=True)
class Signals:
    source: OpenedClip
    segment: Segment
    frames: tuple[Frame, ...]
    shots: tuple[Shot, ...]
    speech: tuple[Speech, ...]
    transcript: str
    whose_face: WhoseFace | None = None
    earlier: tuple[Turn, ...] = ()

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

    def face(self, shot: Shot) -> Picture:
        assert shot.chosen
        return crop_face(self.frames[shot.frame], shot.chosen)


class SignalReader:
    _REMEMBERED = 4096  # a turn's words are asked for again by those after it

    def __init__(
        self,
        media_models: MediaModels,
        without: Collection[str],
        speakers: int | None = None,
        *,
        prosody: bool = True,
    ) -> None:
        """It gives nothing of the sound, picture or words that are named in `without`."""
        self._media_models, self._without, self._speakers = media_models, without, speakers
        self._prosody, self._detecting = prosody, threading.Lock()
        self._recent, self._decodings = Recent(self._REMEMBERED), Decodings()

    def open(self, clip: Clip, meter: Meter, planned: Sequence[Segment] = ()) -> OpenedClip:
        """`planned` are a long recording's segments, from an earlier start."""
        if len(clip.text or "") > MAX_CHARACTERS:
            raise ClipError(f"its text is over the limit of {MAX_CHARACTERS:,} characters")
        source = self.open_unplanned(clip, meter)
        if not source.is_long:
            return source
        if not (segments := planned):
            with meter.timing("speakers"):
                segments = plan(source, clip, self._voiceprints, self._speakers)
            if clip.text:
                segments = with_text(segments, clip, lambda one: self.hear(source, one, meter))
        return replace(source, segments=tuple(segments))

    def open_unplanned(self, clip: Clip, meter: Meter) -> OpenedClip:
        return open_clip(clip, self.find_speech, meter, self._decodings)

    def words(self, source: OpenedClip, segment: Segment, meter: Meter) -> str:
        if len(segment.text or "") > MAX_SEGMENT_CHARACTERS:
            raise ClipError(
                f"its text is over the limit of {MAX_SEGMENT_CHARACTERS:,} characters "
                "for one utterance; split it into rows"
            )
        if "words" in self._without:
            return ""
        return self.hear(source, segment, meter) if segment.text is None else segment.text

    def read(
        self, source: OpenedClip, segment: Segment, meter: Meter, words: str | None = None
    ) -> Signals:
        """Given its `words`, it needs no torch model, and several threads may call it at once."""
        transcript = self.words(source, segment, meter) if words is None else words
        sound = source.sound
        if "sound" in self._without:
            segment, sound = replace(segment, speech=()), sound[:0]
        with meter.timing("decode"):
            frames = self.frames(source, segment, glimpses=True)
        with meter.timing("faces"):
            faces = [tuple(self.faces(source, frame)) for frame in frames]
            chosen, whose = choose_face(frames, faces, segment, sound)
        shots = tuple(
            Shot(frame=number, time=frame.time, faces=faces[number], chosen=chosen.get(number))
            for number, frame in enumerate(frames)
        )
        with meter.timing("prosody"):
            speech = self.measure(source, segment) if self._prosody else ()
        held = tuple(replace(frame, glimpses=()) for frame in frames)
        return Signals(source, segment, held, shots, speech, transcript, whose)

    def find_speech(self, sound: Sound) -> list[Stretch]:
        return self._media_models.finder.find(sound)

    def measure(self, source: OpenedClip, segment: Segment) -> tuple[Speech, ...]:
        ends = [segment.previous_speech_end, *(end for _, end in segment.speech)]
        return tuple(
            Speech(start=start, end=end, prosody=measure_prosody(source.sound, start, end, before))
            for (start, end), before in zip(segment.speech, ends, strict=False)
        )

    def frames(
        self, source: OpenedClip, segment: Segment, *, glimpses: bool = False
    ) -> list[Frame]:
        return [] if "picture" in self._without else source.frames(segment, glimpses=glimpses)

    def faces(self, source: OpenedClip, frame: Frame) -> list[Box]:
        with self._detecting:
            return (find_still_faces if source.still else find_faces)(
                self._media_models.detector, frame
            )

    def hear(self, source: OpenedClip, segment: Segment, meter: Meter) -> str:
        if not segment.speech:  # Whisper invents words for silence
            return ""
        with meter.timing("transcript"):
            return self._recent.get(
                (source.file, segment.start, segment.end, segment.speech),
                lambda: self._media_models.transcriber.transcribe(source.voice(segment)),
            )

    def _voiceprints(self, voices: Iterable[Floats]) -> Floats:
        return self._media_models.voiceprints.of(voices)

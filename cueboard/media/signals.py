"""From a clip to what the agents read: frames with faces, measured speech and words."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from cueboard.cost import Meter
from cueboard.errors import ClipError
from cueboard.media.clip import Clip
from cueboard.media.faces import crop_face, find_faces, find_still_faces
from cueboard.media.frames import Frame
from cueboard.media.observations import Box, Shot, Speech
from cueboard.media.prosody import measure_prosody
from cueboard.media.segments import Segment, Stretch, share_text
from cueboard.media.senses import Senses
from cueboard.media.source import Source, open_source
from cueboard.records import Floats, Picture

MAX_SEGMENT_CHARACTERS = 5_000


@dataclass(frozen=True)
class Signals:
    source: Source
    segment: Segment
    frames: tuple[Frame, ...]
    shots: tuple[Shot, ...]
    speech: tuple[Speech, ...]
    transcript: str

    @property
    def is_empty(self) -> bool:
        return not (self.speech or self.transcript or any(shot.faces for shot in self.shots))

    def face_shots(self, most: int) -> list[Shot]:
        """Evenly spread among the frames that show a face."""
        shots = [shot for shot in self.shots if shot.faces]
        count = min(most, len(shots))
        return [shots[(2 * part + 1) * len(shots) // (2 * count)] for part in range(count)]

    def face(self, shot: Shot) -> Picture:
        return crop_face(self.frames[shot.frame], shot.faces[0])


class SignalReader:
    def __init__(self, senses: Senses, without: Collection[str], *, prosody: bool = True) -> None:
        """It gives nothing of the sound, picture or words that are named in `without`."""
        self._senses, self._without, self._prosody = senses, without, prosody

    def open(self, clip: Clip, meter: Meter) -> Source:
        source = self.open_unshared(clip, meter)
        if not (source.is_long and clip.text):
            return source
        # A given transcript has no times, so recognition tells which words fall where.
        spoken = [segment for segment in source.segments if segment.speech]
        if not spoken:
            raise ClipError("no speech was found, so its text cannot be placed on the timeline")
        heard = [self.hear(source, segment, meter) for segment in spoken]
        shares = dict(zip(spoken, share_text(clip.text, heard), strict=True))
        segments = (replace(segment, text=shares.get(segment)) for segment in source.segments)
        return replace(source, segments=tuple(segments))

    def open_unshared(self, clip: Clip, meter: Meter) -> Source:
        """A long recording's given text is not shared out, which would need it transcribed."""
        return open_source(clip, self.find_speech, meter)

    def read(self, source: Source, segment: Segment, meter: Meter) -> Signals:
        if len(segment.text or "") > MAX_SEGMENT_CHARACTERS:
            raise ClipError(
                f"its text is over the limit of {MAX_SEGMENT_CHARACTERS:,} characters "
                "for one utterance; split it into rows"
            )
        with meter.timing("decode"):
            frames = self.frames(source, segment)
        with meter.timing("faces"):
            shots = [
                Shot(frame=number, time=frame.time, faces=tuple(self.faces(source, frame)))
                for number, frame in enumerate(frames)
            ]
        transcript = "" if "words" in self._without else segment.text
        if transcript is None:
            transcript = self.hear(source, segment, meter)
        if "sound" in self._without:
            segment = replace(segment, speech=())
        with meter.timing("prosody"):
            speech = self.measure(source, segment) if self._prosody else ()
        return Signals(source, segment, tuple(frames), tuple(shots), speech, transcript)

    def find_speech(self, sound: Floats) -> list[Stretch]:
        return self._senses.finder.find(sound)

    def measure(self, source: Source, segment: Segment) -> tuple[Speech, ...]:
        ends = [segment.previous_speech_end, *(end for _, end in segment.speech)]
        return tuple(
            Speech(start=start, end=end, prosody=measure_prosody(source.sound, start, end, before))
            for (start, end), before in zip(segment.speech, ends, strict=False)
        )

    def frames(self, source: Source, segment: Segment) -> list[Frame]:
        return [] if "picture" in self._without else source.frames(segment)

    def faces(self, source: Source, frame: Frame) -> list[Box]:
        return (find_still_faces if source.still else find_faces)(self._senses.detector, frame)

    def hear(self, source: Source, segment: Segment, meter: Meter) -> str:
        if not segment.speech:  # Whisper invents words for silence
            return ""
        with meter.timing("transcript"):
            return self._senses.transcriber.transcribe(source.voice(segment))

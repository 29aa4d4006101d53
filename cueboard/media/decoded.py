"""A recording decoded as a whole, and kept while its stretches are read."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from cachetools import LRUCache

from cueboard.core.clip import MAX_HOURS, Clip, file_state
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError
from cueboard.formats.subtitles import Cue
from cueboard.media.captions import captions_of
from cueboard.media.container import Recording, probe
from cueboard.media.frames import Frame
from cueboard.media.identity import file_hash
from cueboard.media.segments import Stretch
from cueboard.media.sound import Sound, read_sound
from cueboard.media.still import read_still
from cueboard.media.subtitled import fitting

FindSpeech = Callable[[Sound], list[Stretch]]

_MOST_KEPT = 8  # a dialogue's earlier turns may lie in other files, one for each microphone


@dataclass(frozen=True)
class Decoded:
    recording: Recording
    sound: Sound
    file: str
    """A hash of its bytes."""
    speech: tuple[Stretch, ...]
    _captions: dict[Hashable, tuple[list[Cue], str | None]] = field(default_factory=dict)

    def captions(self, clip: Clip) -> tuple[list[Cue], str | None]:
        """The whole recording's cues, and the name of their file."""
        if (key := (bool(clip.text), *map(file_state, clip.subtitles))) not in self._captions:
            given, name = captions_of(clip, self.recording)
            cues = fitting(given, self.recording.duration, self.speech, name or "")
            self._captions[key] = cues, name
        return self._captions[key]


class Decodings:
    """Together, those that it keeps take no more disk than the longest recording allowed."""

    def __init__(self) -> None:
        self._kept = LRUCache[str, Decoded | str](MAX_HOURS * 3600, getsizeof=_seconds)

    def of(self, clip: Clip, find_speech: FindSpeech, meter: Meter) -> Decoded | Frame:
        """A frame for a still. Why a file cannot be decoded is kept like its sound."""
        if (state := file_state(clip.whereabouts())) not in self._kept:
            try:
                decoded = _decode(clip, find_speech, meter)
            except ClipError as error:
                if clip.is_stretch:
                    self._keep(state, str(error))
                raise
            if clip.is_stretch and isinstance(decoded, Decoded):
                self._keep(state, decoded)
            return decoded
        if isinstance(kept := self._kept[state], str):
            raise ClipError(kept)
        return kept

    def _keep(self, state: str, decoded: Decoded | str) -> None:
        self._kept[state] = decoded
        if len(self._kept) > _MOST_KEPT:
            self._kept.popitem()


def _seconds(kept: Decoded | str) -> int:
    return int(min(kept.recording.duration, MAX_HOURS * 3600)) if isinstance(kept, Decoded) else 0


def _decode(clip: Clip, find_speech: FindSpeech, meter: Meter) -> Decoded | Frame:
    assert clip.path
    with meter.timing("decode"):
        if still := read_still(clip.path):
            return still
        recording = probe(clip.path)
        sound, file = read_sound(recording), file_hash(clip.path)
    with meter.timing("speech"):
        return Decoded(recording, sound, file, tuple(find_speech(sound)))

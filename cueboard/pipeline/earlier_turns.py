"""The words and speakers of the turns before a segment. Never their answers."""

from contextlib import suppress

from cueboard.core.clip import Clip
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError, SetupError
from cueboard.core.recent import Recent
from cueboard.core.turns import EARLIER_TURNS, Turn, shortened
from cueboard.media.opened import OpenedClip
from cueboard.media.signals import SignalReader

_REMEMBERED = 4096


class EarlierTurns:
    def __init__(self, reader: SignalReader) -> None:
        self._reader, self._recent = reader, Recent(_REMEMBERED)

    def before(self, clip: Clip, opened: OpenedClip, number: int, meter: Meter) -> tuple[Turn, ...]:
        """For the clip's segment of that number: the dialogue's rows, then its own segments."""
        turns = [
            Turn(turn=one.turn or 0, speaker=one.speaker, text=shortened(self._said(one, meter)))
            for one in (clip.earlier if number < EARLIER_TURNS else ())
        ]
        for earlier in range(max(0, number - EARLIER_TURNS), number):
            segment = opened.segments[earlier]
            with suppress(ClipError):
                words = shortened(self._reader.words(opened, segment, meter))
                turns.append(Turn(turn=earlier + 1, speaker=segment.speaker, text=words))
        return tuple(turn for turn in turns if turn.text)[-EARLIER_TURNS:]

    def _said(self, clip: Clip, meter: Meter) -> str:
        return clip.text or self._recent.get(clip, lambda: self._heard(clip, meter))

    def _heard(self, clip: Clip, meter: Meter) -> str:
        try:
            opened = self._reader.open(clip, meter)
            spoken = [one for one in opened.segments if one.speech or one.text]
            return self._reader.words(opened, spoken[-1], meter) if spoken else ""
        except SetupError:
            raise
        except Exception:  # it fails in its own turn, and costs the later ones only its words
            return ""

"""The words and speakers of the turns before a segment. Never their answers."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cueboard.core.clip import Clip
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError, SetupError
from cueboard.core.recent import Recent
from cueboard.core.turns import EARLIER_TURNS, Turn, shortened
from cueboard.media.alignment import WordTimes
from cueboard.media.signals import MAX_SEGMENT_CHARACTERS, SignalReader, Signals

_REMEMBERED = 4096


class EarlierTurns:
    def __init__(self, reader: SignalReader) -> None:
        self._reader, self._recent = reader, Recent(_REMEMBERED)

    def added_to(self, signals: Signals, clip: Clip, number: int, meter: Meter) -> Signals:
        """For the clip's segment of that number: the dialogue's rows, then its own segments."""
        opened, turns = signals.opened, []
        times: dict[Turn, Callable[[], WordTimes | None]] = {}
        for one in clip.earlier if number < EARLIER_TURNS else ():
            words = self._said(one, meter)
            turns.append(Turn(turn=one.turn or 0, speaker=one.speaker, text=shortened(words)))
            if one.path and one.whereabouts() == clip.whereabouts():
                times[turns[-1]] = partial(self._times, one, words, meter)
        for earlier in range(max(0, number - EARLIER_TURNS), number):
            segment = opened.segments[earlier]
            with suppress(ClipError):
                words = self._reader.words(opened, segment, meter)
                turns.append(Turn(turn=earlier + 1, speaker=segment.speaker, text=shortened(words)))
                times[turns[-1]] = partial(self._reader.word_times, opened, segment, words, meter)
        shown = tuple(turn for turn in turns if turn.text)[-EARLIER_TURNS:]
        return replace(signals, earlier=shown, earlier_times=times)

    def _times(self, clip: Clip, words: str, meter: Meter) -> WordTimes | None:
        """None for a long row, as placing its text would mean transcribing all of it."""
        with suppress(ClipError):
            opened = self._reader.open_unplanned(clip, meter)
            if not opened.is_long and len(words) <= MAX_SEGMENT_CHARACTERS:
                return self._reader.word_times(opened, opened.segments[0], words, meter)
        return None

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

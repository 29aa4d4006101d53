"""What cannot be said of a voice.

A name in `manner` is held to its own definition, less a margin. Free text is refuted only if it
is false on every fair reading: "loud" may mean the recording's level, as it did in version
0.1.0, or the speaker's effort, and "high" may be high for anyone or for this speaker.
"""

from collections.abc import Iterator

from cueboard.media.observations import Prosody, Usual
from cueboard.sources import manner
from cueboard.sources.witness import Refuted

_MARGIN = 2 / 3  # of the bound at which a name is stated
_FAINT, _WEAK, _STRONG = 0.018, 0.06, 0.0  # RMS, RMS, and dB of effort
_LOW, _HIGH, _SHRILL = 150.0, 210.0, 380.0  # Hz
_USUAL_PACE = 4.2


def refuted_manner(
    heard: Prosody, usual: Usual | None, written_pace: float | None, pause: float
) -> Iterator[Refuted]:
    if usual is None:
        for name in ("high_pitch", "low_pitch", "forceful", "soft"):
            yield Refuted(name, (), "nothing tells how the speaker usually sounds")
    yield from _pitch(heard, usual)
    yield from _effort(heard, usual)
    yield from _contour(heard)
    yield from _pace(heard, written_pace)
    measured = f"{pause:.1f} s without speech before it"
    if pause < _MARGIN * manner.LONG_PAUSE:
        yield Refuted("after_pause", ("The speech comes after a long pause.",), measured)


def _pitch(heard: Prosody, usual: Usual | None) -> Iterator[Refuted]:
    if not (heard.pitch_mean and (pitch := heard.delivery.pitch)):
        return
    measured, least = f"a pitch of {pitch:.0f} Hz", _MARGIN * manner.MARKED_PITCH
    low, high = sorted((pitch, heard.pitch_mean))
    not_high, not_low = high < _LOW, low > _HIGH
    if (shift := manner.semitones_from(usual, heard.delivery)) is not None:
        measured += f", {shift:+.1f} semitones from the speaker's usual"
        not_high, not_low = shift < least and high < _HIGH, shift > -least and low > _LOW
        if shift < least:
            yield Refuted("high_pitch", ("The pitch is above the usual.",) * (shift < 0), measured)
        if shift > -least:
            yield Refuted("low_pitch", ("The pitch is below the usual.",) * (shift > 0), measured)
    if not_high:
        yield Refuted("", ("The voice is high-pitched.",), measured)
    if not_low:
        yield Refuted("", ("The voice is low-pitched.", "The voice is deep."), measured)
    if low > _SHRILL:
        yield Refuted("", ("The voice is mid-pitched.",), measured)
    if heard.delivery.pitch_range is not None and heard.energy > _FAINT:
        yield Refuted("", ("The speaker is whispering.",), measured)


def _effort(heard: Prosody, usual: Usual | None) -> Iterator[Refuted]:
    if (effort := heard.delivery.effort) is None:
        return
    measured = f"a level of {heard.energy:g} RMS and an effort of {effort:+.0f} dB"
    strong, least = effort > _STRONG, _MARGIN * manner.MARKED_EFFORT
    gentle = not strong
    if (more := manner.effort_from(usual, heard.delivery)) is not None:
        measured += f", {more:+.0f} dB from the speaker's usual"
        strong, gentle = more > (0 if strong else least), more < (0 if strong else least)
        if more < least:
            said = ("The voice is more forceful than usual.",)
            yield Refuted("forceful", said * (more < 0), measured)
        if more > -least:
            yield Refuted("soft", ("The voice is softer than usual.",) * (more > 0), measured)
    if gentle and heard.energy < _WEAK:
        yield Refuted("", ("The voice is loud.", "The speaker is shouting."), measured)
    if strong and heard.energy > _FAINT:
        yield Refuted("", ("The voice is quiet.", "The voice is soft."), measured)


def _contour(heard: Prosody) -> Iterator[Refuted]:
    span, ending = heard.delivery.pitch_range, heard.delivery.ending
    if span is not None and heard.pitch_mean:
        measured = f"a pitch range of {span:.1f} semitones"
        swing = (heard.pitch_variance or 0) ** 0.5 / heard.pitch_mean  # as version 0.1.0 told it
        if span < _MARGIN * manner.WIDE:
            said = ("The pitch swings widely.", "The intonation swings widely.")
            yield Refuted("wide_pitch", said * (span < manner.WIDE / 2 and swing < 0.17), measured)
        if span > manner.FLAT / _MARGIN:
            said = ("The voice is monotone.", "The intonation is flat.")
            yield Refuted("flat_pitch", said * (span > manner.WIDE / 2 and swing > 0.08), measured)
    if ending is not None:
        measured = f"the pitch moves by {ending:+.1f} semitones at the end"
        if ending < _MARGIN * manner.RISING:
            yield Refuted("rising", ("The pitch rises at the end.",) * (ending < -1), measured)
        if ending > _MARGIN * manner.FALLING:
            yield Refuted("falling", ("The pitch falls at the end.",) * (ending > 1), measured)


def _pace(heard: Prosody, written: float | None) -> Iterator[Refuted]:
    if (pace := heard.delivery.pace) is None:
        return
    measured, counts = f"about {pace:.1f} syllables a second", (pace, written or pace)
    if pace < (manner.FAST + _USUAL_PACE) / 2:
        clear = max(*counts, heard.rate + 0.1) < _USUAL_PACE
        yield Refuted("fast", ("The speech is fast.", "The voice is fast.") * clear, measured)
    if pace > (manner.SLOW + _USUAL_PACE) / 2:
        clear = min(*counts, heard.rate + 1.4) > _USUAL_PACE
        yield Refuted("slow", ("The speech is slow.", "The voice is slow.") * clear, measured)

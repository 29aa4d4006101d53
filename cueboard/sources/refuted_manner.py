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
_FAINT, _WEAK = 0.018, 0.06  # RMS
_LOW, _HIGH, _SHRILL = 150.0, 210.0, 380.0  # Hz
_USUAL_PACE = 4.2

# To an entailment model "quickly" implies swings of pitch, so a cue must also have a word of the
# kind before it is asked whether the cue says the statement.
_LOUDER = r"loud|shout|yell|scream|boom|forceful|raised voice|high (?:volume|energy)"
_SOFTER = r"quiet|soft|hush|faint|murmur|subdued|whisper|low (?:volume|energy)"
_STATEMENTS = {
    "high_pitch": (r"above|higher", "The pitch is above the usual."),
    "low_pitch": (r"below|lower", "The pitch is below the usual."),
    "high": (r"high|shrill|squeak|elevated pitch|raised pitch", "The voice is high-pitched."),
    "low": (r"low[- ]pitch|is low\b|deep", "The voice is low-pitched.", "The voice is deep."),
    "middle": (r"mid-?pitch|(?:medium|moderate) pitch", "The voice is mid-pitched."),
    "whisper": (r"whisper", "The speaker is whispering."),
    "forceful": (r"forceful|louder", "The voice is more forceful than usual."),
    "soft": (r"softer|quieter", "The voice is softer than usual."),
    "loud": (_LOUDER, "The voice is loud.", "The speaker is shouting."),
    "quiet": (_SOFTER, "The voice is quiet.", "The voice is soft."),
    "wide_pitch": (
        r"swing|wide|vari|fluctuat|sing-?song",
        "The pitch swings widely.",
        "The intonation swings widely.",
    ),
    "flat_pitch": (r"flat|monoton", "The voice is monotone.", "The intonation is flat."),
    "rising": (r"ris(?:e|ing)|up(?:ward)?\b|climb", "The pitch rises at the end."),
    "falling": (r"fall|drop|down", "The pitch falls at the end."),
    "fast": (r"fast|quick|rapid|hurr|rush", "The pace is fast.", "The voice is fast."),
    "slow": (r"slow|drawn[- ]out|drawl", "The pace is slow.", "The voice is slow."),
    "after_pause": (r"(?:after|follow).* (?:pause|silence)", "There is a long pause."),
}
_AGAINST_THE_USUAL = ("high_pitch", "low_pitch", "forceful", "soft")

# What is false, whether it is so on every reading, and what was measured instead.
_False = tuple[str, bool, str]


def refuted_manner(
    heard: Prosody, usual: Usual | None, written_pace: float | None, pause: float
) -> Iterator[Refuted]:
    found = [*_pitch(heard, usual), *_effort(heard, usual), *_contour(heard)]
    found += _pace(heard, written_pace)
    if usual is None:
        found += [(name, False, "the speaker's usual is not known") for name in _AGAINST_THE_USUAL]
    if pause < _MARGIN * manner.LONG_PAUSE:
        found.append(("after_pause", True, f"{pause:.1f} s without speech before it"))
    for name, clearly, measured in found:
        words, *statements = _STATEMENTS[name]
        yield Refuted(name, tuple(statements) if clearly else (), measured, rf"\b(?:{words})")


def _pitch(heard: Prosody, usual: Usual | None) -> Iterator[_False]:
    if not (heard.pitch_mean and (pitch := heard.delivery.pitch)):
        return
    measured, least = f"a pitch of {pitch:.0f} Hz", _MARGIN * manner.MARKED_PITCH
    low, high = sorted((pitch, heard.pitch_mean))
    not_high, not_low = high < _LOW, low > _HIGH
    if (shift := manner.semitones_from(usual, heard.delivery)) is not None:
        measured += f", {shift:+.1f} semitones from the speaker's usual"
        not_high, not_low = shift < least and high < _HIGH, shift > -least and low > _LOW
        if shift < least:
            yield "high_pitch", shift < 0, measured
        if shift > -least:
            yield "low_pitch", shift > 0, measured
    yield "high", not_high, measured
    yield "low", not_low, measured
    yield "middle", low > _SHRILL, measured
    yield "whisper", heard.delivery.pitch_range is not None and heard.energy > _FAINT, measured


def _effort(heard: Prosody, usual: Usual | None) -> Iterator[_False]:
    if (effort := heard.delivery.effort) is None:
        return
    measured = f"a level of {heard.energy:g} RMS and an effort of {effort:+.0f} dB"
    strong, gentle, least = effort > 0, effort <= 0, _MARGIN * manner.MARKED_EFFORT
    if (more := manner.effort_from(usual, heard.delivery)) is not None:
        measured += f", {more:+.0f} dB from the speaker's usual"
        strong, gentle = more > (0 if strong else least), more < (least if gentle else 0)
        if more < least:
            yield "forceful", more < 0, measured
        if more > -least:
            yield "soft", more > 0, measured
    yield "loud", gentle and heard.energy < _WEAK, measured
    yield "quiet", strong and heard.energy > _FAINT, measured


def _contour(heard: Prosody) -> Iterator[_False]:
    span, ending = heard.delivery.pitch_range, heard.delivery.ending
    if span is not None and heard.pitch_mean:
        measured = f"a pitch range of {span:.1f} semitones"
        swing = (heard.pitch_variance or 0) ** 0.5 / heard.pitch_mean  # as version 0.1.0 told it
        if span < _MARGIN * manner.WIDE:
            yield "wide_pitch", span < manner.WIDE / 2 and swing < 0.17, measured
        if span > manner.FLAT / _MARGIN:
            yield "flat_pitch", span > manner.WIDE / 2 and swing > 0.08, measured
    if ending is not None:
        measured = f"the pitch moves by {ending:+.1f} semitones at the end"
        if ending < _MARGIN * manner.RISING:
            yield "rising", ending < -1, measured
        if ending > _MARGIN * manner.FALLING:
            yield "falling", ending > 1, measured


def _pace(heard: Prosody, written: float | None) -> Iterator[_False]:
    """Version 0.1.0 called a `rate` over 4.2 fast, and one under 2.7 slow."""
    if (pace := heard.delivery.pace) is None:
        return
    measured, counts = f"about {pace:.1f} syllables a second", (pace, written or pace)
    if pace < (manner.FAST + _USUAL_PACE) / 2:
        yield "fast", max(counts) < _USUAL_PACE and heard.rate < 4.1, measured
    if pace > (manner.SLOW + _USUAL_PACE) / 2:
        yield "slow", min(counts) > _USUAL_PACE and heard.rate > 2.8, measured

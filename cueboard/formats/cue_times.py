"""The times of SRT and WebVTT cues, as programs really write them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_TIME = r"(-?\d{1,3}(?::-?\d{1,3})?:-?\d{1,2})(?:[.,](-?\d{1,6}))?"
_TIMING = re.compile(rf"{_TIME}\s*[-–—]{{1,2}}\s?>\s*{_TIME}(?:\s.*)?")


class Stamp(NamedTuple):
    clock: str
    fraction: str

    def seconds(self, *, unpadded: bool) -> float:
        """Shifting subtitles back leaves a minus on any field. Such a time is the start."""
        fields = self.clock.split(":")
        if any(field.startswith("-") for field in (*fields, self.fraction)):
            return 0.0
        whole = sum(int(field) * 60**place for place, field in enumerate(reversed(fields)))
        return round(whole + float(f"0.{self.fraction.zfill(3 if unpadded else 1)}"), 3)


Timing = tuple[Stamp, Stamp]


def is_timing(line: str) -> bool:
    """Whether it is meant as one, however badly it is written."""
    return bool(re.match(r"-?\d+:-?\d.{0,20}[-–—]\s?>", line))


def timing_of(line: str) -> Timing | None:
    if not (match := _TIMING.fullmatch(line)):
        return None
    return Stamp(match[1], match[2] or ""), Stamp(match[3], match[4] or "")


def in_seconds(timings: Sequence[Timing]) -> list[tuple[float, float]]:
    """Teams writes 6.090 s as `0:0:6.90`, and others write 1.500 s as `1.5`.

    One time cannot tell which is meant, but the file's times together can.
    """
    decimal, counted = (
        [(start.seconds(unpadded=way), end.seconds(unpadded=way)) for start, end in timings]
        for way in (False, True)
    )
    stamps = [stamp for timing in timings for stamp in timing]
    if not _may_count_milliseconds([stamp.fraction for stamp in stamps]):
        return decimal
    gained = sum(end < start for start, end in decimal) - sum(end < start for start, end in counted)
    pads_clock = any(_is_padded(field) for stamp in stamps for field in stamp.clock.split(":"))
    return counted if gained > 0 or (gained == 0 and not pads_clock) else decimal


def _may_count_milliseconds(fractions: Sequence[str]) -> bool:
    """Decimals have one width, or else no zero at their end. Counts mostly have three digits."""
    widths = [len(fraction) for fraction in fractions]
    if len(set(widths)) < 2 or max(widths) > 3 or any(map(_is_padded, fractions)):
        return False
    return 2 * widths.count(3) > len(widths) or any(one[1:].endswith("0") for one in fractions)


def _is_padded(digits: str) -> bool:
    return len(digits) > 1 and digits.startswith("0")

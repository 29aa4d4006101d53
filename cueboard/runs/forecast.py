"""Saying how long a job will take, before any model is loaded."""

import logging
from collections.abc import Mapping
from contextlib import suppress

from cueboard.core.clip import MAX_HOURS, Clip
from cueboard.core.errors import ClipError
from cueboard.formats.suffixes import STILL_SUFFIXES
from cueboard.media.container import glance
from cueboard.pipeline.methods.method import Method, Pace
from cueboard.pipeline.methods.quick import Quick

log = logging.getLogger(__name__)

_WORTH_SAYING = 300
_MOST_OPENED = 40
_SECONDS_AN_UTTERANCE = 4.0


_TRANSCRIBING = 0.35


def forecast(clips: Mapping[str, Clip], method: Method, shares_left: Mapping[str, float]) -> None:
    files = [key for key, clip in clips.items() if clip.path]
    sample = files[:: 1 + len(files) // _MOST_OPENED]
    like = len(files) / max(1, len(sample))
    work = [(like * shares_left.get(key, 1.0), *_work(clips[key])) for key in sample]

    def seconds(pace: Pace) -> float:
        return (len(clips) - len(files)) * pace.text + sum(
            times * utterances * ((pace.video if seen else pace.sound) + heard * _TRANSCRIBING)
            for times, utterances, seen, heard in work
        )

    if (needed := seconds(method.pace)) >= _WORTH_SAYING:
        quick = f" `--method quick` takes about {_spoken(seconds(Quick.pace))}." * bool(
            method.roles
        )
        log.warning(
            "On 2 processor cores with the default models, this takes about %s.%s "
            "You can stop it and go on later.",
            _spoken(needed),
            quick,
        )


def _work(clip: Clip) -> tuple[float, bool, bool]:
    """Its utterances, whether they have a picture, and whether they must be transcribed."""
    assert clip.path
    if clip.path.suffix.lower() in STILL_SUFFIXES:
        return 1 / 3, True, False
    with suppress(ClipError):
        length, seen = glance(clip.path)
        if length <= MAX_HOURS * 3600:
            length = min(length, clip.end or length) - (clip.start or 0.0)
            utterances = length / _SECONDS_AN_UTTERANCE if length > 30 else 1
            return utterances, seen, not (clip.subtitles or (clip.text and length <= 30))
    return 0, False, False


def _spoken(seconds: float) -> str:
    return f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{max(1, seconds / 60):.0f} min"

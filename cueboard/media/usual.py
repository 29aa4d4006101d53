"""How a speaker usually sounds, from a sample of their own speech."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from cueboard.core.turns import speaker_key
from cueboard.media.observations import Delivery, Usual
from cueboard.media.segments import Segment, Stretch

_FEWEST, _MOST = 3, 32  # stretches


def samples_by_speaker(segments: Iterable[Segment]) -> dict[str, list[Stretch]]:
    """Spread evenly over all that each says, under their `speaker_key`."""
    spoken = defaultdict[str, list[Stretch]](list)
    for segment in segments:
        spoken[speaker_key(segment.speaker)] += segment.speech
    return {key: own[:: len(own) // _MOST + 1] for key, own in spoken.items() if key}


def usual_of(sample: Iterable[Delivery]) -> Usual | None:
    """Medians, so that an outburst does not move what it is compared with."""
    heard = [(one.pitch, one.effort) for one in sample if one.pitch and one.effort is not None]
    if len(heard) < _FEWEST:
        return None
    pitch, effort = (round(median(values), 1) for values in zip(*heard, strict=True))
    return Usual(pitch=pitch, effort=effort)

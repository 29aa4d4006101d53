"""A long recording's own answer, made from its segments'."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from cueboard.pipeline.prediction import Failure, Prediction, Speaker


def summarise(
    timeline: Sequence[Prediction | Failure],
    duration: float,
    speaker: str | None,
    kind: Callable[[str], str],
) -> Prediction | Failure:
    """Labels by the time they come first. The evidence is the longest such segment's."""
    malformed = tuple(one for entry in timeline for one in entry.malformed)
    read = [entry for entry in timeline if isinstance(entry, Prediction)]
    if failed := [entry for entry in timeline if isinstance(entry, Failure)]:
        # Labels from the rest would pass for the whole recording's.
        first = failed[0]
        extent = f"in {len(failed)} of {len(timeline)} segments, the first at {first.start:.1f} s"
        return Failure(
            name=first.name,
            error=f"{first.error} ({extent})",
            malformed=malformed,
            timeline=tuple(timeline),
        )
    whole, holding = _overall("", read, kind)
    example = max(holding, key=_length)
    spread = ", ".join(f"{one} for {time:.0f} s" for one, time in list(whole.seconds.items())[:5])
    turns = defaultdict(list)
    for entry in read:
        turns[entry.speaker].append(entry)
    speakers = tuple(_overall(name, own, kind)[0] for name, own in turns.items() if name)
    return example.model_copy(
        update={
            "start": 0.0,
            "end": round(duration, 3),
            "speaker": speaker or (speakers[0].name if len(speakers) == 1 else None),
            "labels": whole.labels,
            "confidence": whole.confidence,
            "description": (
                f"The recording reads as {spread}. "
                f"From {example.start:.1f} to {example.end:.1f} s: {example.description}"
            ),
            "transcript": " ".join(entry.transcript for entry in read if entry.transcript),
            "malformed": malformed,
            "weak_evidence": all(entry.weak_evidence for entry in holding),
            "timeline": tuple(timeline),
            "speakers": speakers,
        }
    )


def _overall(
    name: str, read: Sequence[Prediction], kind: Callable[[str], str]
) -> tuple[Speaker, list[Prediction]]:
    """Their summary, and those that bear its first label out.

    Labels of one `kind` count together, under the word of their longest segment.
    """
    seconds: dict[str, float] = defaultdict(float)
    words: dict[str, str] = {}
    for entry in sorted(read, key=_length, reverse=True):
        seconds[words.setdefault(kind(entry.labels[0]), entry.labels[0])] += _length(entry)
    ranked = sorted(seconds, key=lambda label: -seconds[label])
    holding = [entry for entry in read if kind(entry.labels[0]) == kind(ranked[0])]
    sure_seconds = sum(entry.confidence * _length(entry) for entry in holding)
    summary = Speaker(
        name=name,
        labels=tuple(label for label in ranked if seconds[label] >= seconds[ranked[0]] / 2),
        confidence=round(sure_seconds / sum(seconds.values()), 3),
        utterances=len(read),
        seconds={label: round(seconds[label], 3) for label in ranked},
    )
    return summary, holding


def _length(entry: Prediction) -> float:
    return (entry.end or 0.0) - (entry.start or 0.0)

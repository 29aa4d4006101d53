"""A long recording's own answer, made from its segments'."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from cueboard.pipeline.prediction import Failure, Prediction


def summarise(
    timeline: Sequence[Prediction | Failure], duration: float, kind: Callable[[str], str]
) -> Prediction | Failure:
    """Labels by the time they come first. The evidence is the longest such segment's.

    Labels of one `kind` count together, under the word of their longest segment.
    """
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
    seconds: dict[str, float] = defaultdict(float)
    names: dict[str, str] = {}
    for entry in sorted(read, key=_length, reverse=True):
        seconds[names.setdefault(kind(entry.labels[0]), entry.labels[0])] += _length(entry)
    ranked = sorted(seconds, key=lambda label: -seconds[label])
    labels = [label for label in ranked if seconds[label] >= seconds[ranked[0]] / 2]
    holding = [entry for entry in read if kind(entry.labels[0]) == kind(ranked[0])]
    example, total = max(holding, key=_length), sum(seconds.values())
    spread = ", ".join(f"{label} for {seconds[label]:.0f} s" for label in ranked[:5])
    return example.model_copy(
        update={
            "start": 0.0,
            "end": round(duration, 3),
            "labels": tuple(labels),
            "confidence": round(sum(e.confidence * _length(e) for e in holding) / total, 3),
            "description": (
                f"The recording reads as {spread}. "
                f"From {example.start:.1f} to {example.end:.1f} s: {example.description}"
            ),
            "transcript": " ".join(entry.transcript for entry in read if entry.transcript),
            "malformed": malformed,
            "weak_evidence": all(entry.weak_evidence for entry in holding),
            "timeline": tuple(timeline),
        }
    )


def _length(entry: Prediction) -> float:
    return (entry.end or 0.0) - (entry.start or 0.0)

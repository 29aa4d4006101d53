"""A long recording's own answer, made from its segments'."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from cueboard.core.turns import speaker_key
from cueboard.pipeline.prediction import Failure, Prediction, Sentence, Speaker
from cueboard.scoring.prevailing import TimedLabel, prevailing

_NAMED_FAILURES = 5


def summarise(
    timeline: Sequence[Prediction | Failure],
    duration: float,
    speaker: str | None,
    kind: Callable[[str], str],
) -> Prediction | Failure:
    """Labels by the time they come first. The evidence is the longest such segment's."""
    malformed = tuple(one for entry in timeline for one in entry.malformed)
    read = [entry for entry in timeline if isinstance(entry, Prediction)]
    failed = [entry for entry in timeline if isinstance(entry, Failure)]
    extent = f"{len(failed)} of {len(timeline)} segments, at {_times(failed)}"
    error = f"{failed[0].error} (in {extent})" if failed else None
    if error and not read:
        name = failed[0].name
        return Failure(name=name, error=error, malformed=malformed, timeline=tuple(timeline))
    whole = _overall("", read, kind)
    holding = [entry for entry in read if kind(entry.labels[0]) == kind(whole.labels[0])]
    example = max(holding, key=_length)
    spread = ", ".join(f"{one} for {time:.0f} s" for one, time in list(whole.seconds.items())[:5])
    turns = defaultdict(list)
    for entry in read:
        turns[speaker_key(entry.speaker)].append(entry)
    speakers = tuple(
        _overall(own[0].speaker, own, kind) for own in turns.values() if own[0].speaker
    )
    opening, *rest = example.sentences or [Sentence(text=example.description)]
    lead_in = f"From {example.start:.1f} to {example.end:.1f} s: {opening.text}"
    sentences = [
        Sentence(text=f"The recording reads as {spread}."),
        *[Sentence(text=f"That leaves out {extent}, which could not be read.")] * bool(failed),
        Sentence(text=lead_in, cites=opening.cites),
        *rest,
    ]
    return example.saying(sentences).model_copy(
        update={
            "start": 0.0,
            "end": round(duration, 3),
            "speaker": speaker or (speakers[0].name if len(speakers) == 1 else None),
            "labels": whole.labels,
            "confidence": whole.confidence,
            "transcript": " ".join(entry.transcript for entry in read if entry.transcript),
            "unsure_words": " ".join(entry.unsure_words for entry in read if entry.unsure_words),
            "malformed": malformed,
            "failed_votes": {name: why for one in read for name, why in one.failed_votes.items()},
            "weak_evidence": all(entry.weak_evidence for entry in holding),
            "in_index": any(entry.in_index for entry in read),
            "timeline": tuple(timeline),
            "speakers": speakers,
            "error": error,
        }
    )


def _overall(name: str, read: Sequence[Prediction], kind: Callable[[str], str]) -> Speaker:
    found = prevailing(
        [TimedLabel(one.labels[0], one.confidence, _length(one)) for one in read], kind
    )
    return Speaker(
        name=name,
        labels=found.labels,
        confidence=found.confidence,
        utterances=len(read),
        seconds=found.seconds,
    )


def _times(failed: Sequence[Failure]) -> str:
    named = ", ".join(f"{one.start:.1f} to {one.end:.1f} s" for one in failed[:_NAMED_FAILURES])
    return named + " and later" * (len(failed) > _NAMED_FAILURES)


def _length(entry: Prediction) -> float:
    return (entry.end or 0.0) - (entry.start or 0.0)

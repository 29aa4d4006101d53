"""One clip's result as plain text."""

import textwrap

from cueboard.core.messages import harmless
from cueboard.core.quotations import quoted
from cueboard.index.entry import Precedent
from cueboard.pipeline.prediction import Failure, Prediction, Speaker
from cueboard.report.terms import AGREEMENT, UNFINISHED, UNREAD, UNSURE_WORDS
from cueboard.report.unread import is_unread
from cueboard.sources.board import claim_text

_MOST_MOMENTS = 30
UNCLEAR_FACE = "It is not clear that the face is the speaker's, so it counts for less."


def card(result: Prediction | Failure, width: int = 100, *, evidence: bool = True) -> str:
    def filled(text: str, lead: str = "") -> str:
        return wrapped(text, width, lead)

    if is_unread(result):
        return filled(f"{result.name} is {UNREAD}. {UNFINISHED}")
    if isinstance(result, Failure):
        lines = [filled(f"{result.name} failed: {result.error}"), *failure_lines(result, width)]
        return "\n".join(lines)
    blocks = [
        [filled(f"{result.name}: {', '.join(result.labels)} (confidence {result.confidence:.2f})")],
        [filled(result.description)],
        failure_lines(result, width),
    ]
    if result.timeline:
        several = len(result.speakers) > 1
        speakers = (filled(f"{one.name}: {speaker_text(one)}", "  ") for one in result.speakers)
        blocks.append(["Speakers", *speakers] * several)
        moments = [filled(_moment(one, several), "  ") for one in result.timeline[:_MOST_MOMENTS]]
        more = len(result.timeline) - len(moments)
        blocks.append(["Timeline", *moments, *[f"  and {more} more"] * bool(more)])
    elif result.transcript:
        blocks.append([filled(result.transcript, "Transcript  ")])
    elif result.unsure_words:
        blocks.append([filled(f"{UNSURE_WORDS} {result.unsure_words}")])
    entries = [(claim.id, claim_text(claim)) for claim in result.board]
    entries += [(one.id, precedent_text(one)) for one in result.precedents]
    if evidence and entries:
        lines = [
            filled(text, f" {' *'[key in result.citations]}{key:<3} ") for key, text in entries
        ]
        blocks.append(["Evidence (* cited by the description)", *lines])
    notes = ["Weak evidence: no reliable precedent is like this clip."] * result.weak_evidence
    notes += [UNCLEAR_FACE] * (evidence and result.whose_face == "unclear")
    notes += [f"Conflict: {result.conflict.summary}"] if result.conflict else []
    if result.review and result.review.verdict == "unresolved":
        notes.append(f"The critic still objects: {result.review.objection}")
    notes += [f"Malformed answer from the {one.role}: {one.fault}" for one in result.malformed[:5]]
    notes += [f"{name} has no vote, as {why}" for name, why in result.failed_votes.items()]
    blocks.append([filled(note) for note in notes])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def precedent_text(precedent: Precedent) -> str:
    labels, verdict = ", ".join(precedent.labels) or "nothing", AGREEMENT[precedent.agrees]
    match = ", ".join(filter(None, (f"{precedent.channel} match", verdict)))
    said = f" {quoted(precedent.text)}" if precedent.text else ""
    return f"{precedent.title or precedent.name}{said}, labelled {labels} ({match})"


def failed_segments(result: Prediction | Failure) -> list[Failure]:
    return [entry for entry in result.timeline if isinstance(entry, Failure)]


def failure_lines(result: Prediction | Failure, width: int) -> list[str]:
    """Apart from the timeline, of which a card shows only the start."""
    if not (failed := failed_segments(result)):
        return []
    lines = [
        wrapped(_moment(one, with_speaker=True), width, "  ") for one in failed[:_MOST_MOMENTS]
    ]
    more = len(failed) - len(lines)
    title = f"Failed segments ({len(failed)} of {len(result.timeline)})"
    return [title, *lines, *[f"  and {more} more"] * bool(more)]


def wrapped(text: str, width: int, lead: str = "", indent: str | None = None) -> str:
    indent = " " * len(lead) if indent is None else indent
    return textwrap.fill(
        harmless(text), max(width, 40), initial_indent=lead, subsequent_indent=indent
    )


def speaker_text(speaker: Speaker) -> str:
    spread = ", ".join(f"{one} {time:.0f} s" for one, time in list(speaker.seconds.items())[:5])
    return f"{spread}, in {speaker.utterances} utterance{'s' * (speaker.utterances > 1)}"


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def _moment(entry: Prediction | Failure, with_speaker: bool) -> str:
    said = (
        f"failed: {entry.error}"
        if isinstance(entry, Failure)
        else f"{', '.join(entry.labels)}  {entry.transcript}"
    )
    who = f"{entry.speaker}  " if with_speaker and entry.speaker else ""
    return f"{clock(entry.start or 0)}-{clock(entry.end or 0)}  {who}{said}"

"""One clip's result as plain text."""

import re
import textwrap

from cueboard.pipeline.board import Citation, Claim, FrameCitation, SpanCitation
from cueboard.pipeline.prediction import Failure, Prediction

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def card(result: Prediction | Failure, width: int = 100, *, evidence: bool = True) -> str:
    def filled(text: str, lead: str = "") -> str:
        return wrapped(text, width, lead)

    if isinstance(result, Failure):
        return filled(f"{result.name} failed: {result.error}")
    blocks = [
        [filled(f"{result.name}: {', '.join(result.labels)} (confidence {result.confidence:.2f})")],
        [filled(result.description)],
    ]
    if result.timeline:
        blocks.append(["Timeline", *(filled(_moment(entry), "  ") for entry in result.timeline)])
    elif result.transcript:
        blocks.append([filled(result.transcript, "Transcript  ")])
    entries = [(claim.id, claim_text(claim)) for claim in result.board] + [
        (one.id, f"{one.name}, labelled {', '.join(one.labels) or 'nothing'} ({one.channel} match)")
        for one in result.precedents
    ]
    if evidence and entries:
        lines = [
            filled(text, f" {' *'[key in result.citations]}{key:<3} ") for key, text in entries
        ]
        blocks.append(["Evidence (* cited by the description)", *lines])
    notes = ["Weak evidence: no reliable precedent is like this clip."] * result.weak_evidence
    notes += [f"Conflict: {result.conflict.summary}"] if result.conflict else []
    if result.review and result.review.verdict == "unresolved":
        notes.append(f"The critic still objects: {result.review.objection}")
    notes += [f"Malformed answer from the {one.role}: {one.fault}" for one in result.malformed[:5]]
    blocks.append([filled(note) for note in notes])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def wrapped(text: str, width: int, lead: str = "", indent: str | None = None) -> str:
    indent = " " * len(lead) if indent is None else indent
    return textwrap.fill(
        harmless(text), max(width, 40), initial_indent=lead, subsequent_indent=indent
    )


def harmless(text: str) -> str:
    """Without control characters, by which a name or transcript could command the terminal."""
    return _CONTROL.sub(" ", text)


def citation_text(citation: Citation) -> str:
    if isinstance(citation, FrameCitation):
        when = "(no such frame)" if citation.time is None else f"at {citation.time:.2f} s"
        return f"frame {citation.frame} {when}"
    if isinstance(citation, SpanCitation):
        return f"{citation.start:.2f}-{citation.end:.2f} s"
    return f'"{citation.quote}"'


def claim_text(claim: Claim) -> str:
    where = citation_text(claim.citation)
    return f"{where}{', asked again' if claim.question else ''}: {claim.cue}; {claim.reading}"


def _moment(entry: Prediction | Failure) -> str:
    said = (
        entry.error
        if isinstance(entry, Failure)
        else f"{', '.join(entry.labels)}  {entry.transcript}"
    )
    return f"{entry.start:.1f}-{entry.end:.1f} s  {said}"

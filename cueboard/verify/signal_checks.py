"""The deterministic checks of each claim against the signal that it cites."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cueboard.core.quotations import QUOTATION, is_from
from cueboard.core.records import Floats, Picture, digest
from cueboard.core.turns import Turn
from cueboard.media.observations import Box
from cueboard.media.prosody import measure_prosody
from cueboard.media.sound import excerpt
from cueboard.pipeline.prediction import Prediction
from cueboard.sources.board import Claim, FrameCitation, QuoteCitation, SpanCitation
from cueboard.verify.findings import Defect, Finding
from cueboard.verify.tolerance import TOLERANCE, is_within_tolerance
from cueboard.verify.witness import Witness

_ROUNDING = 0.011  # seconds; a model may give a time to two places
_SAME_FACE = 0.5  # intersection over union
_SHOWN_CHARACTERS = 300
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_NUMBERS: dict[str, tuple[Defect, str]] = {
    "pitch_mean": ("wrong_pitch", "Hz"),
    "energy": ("wrong_energy", "RMS"),
    "rate": ("wrong_rate", "syllables a second"),
}


class _Fault(NamedTuple):
    defect: Defect
    expected: str
    found: str


def check_signal(
    claim: Claim, witness: Witness | None, words: str, earlier: Sequence[Turn] = ()
) -> list[Finding]:
    """Without a witness, only a quotation can be checked."""
    cited = claim.citation
    if isinstance(cited, QuoteCitation):
        if cited.turn is not None:
            turns = (
                one for one in earlier if (one.turn, one.speaker) == (cited.turn, cited.speaker)
            )
            words = " … ".join(one.text for one in turns)
        faults = _check_quote(claim, cited, words)
    elif witness is None:
        return []
    elif isinstance(cited, FrameCitation):
        faults = _check_frame(claim, cited, witness)
    else:
        faults = _check_span(claim, cited, witness)
    return [Finding(component=claim.agent, claim=claim.id, **fault._asdict()) for fault in faults]


def check_transcript(answer: Prediction, witness: Witness) -> Iterator[Finding]:
    """Words that were quoted from the stored transcript must be heard a second time."""
    for quotation in (*answer.quotes, *QUOTATION.findall(answer.description)):
        if is_from(quotation, answer.transcript) and not is_from(quotation, witness.heard):
            yield Finding(
                component="transcriber",
                defect="other_transcript",
                expected=f"what is heard now, {_shown(witness.heard)}",
                found=_shown(answer.transcript),
            )
            return


def _check_frame(claim: Claim, cited: FrameCitation, witness: Witness) -> Iterator[_Fault]:
    frames = witness.frames
    if not 0 <= cited.frame < len(frames):
        expected = f"a frame from 0 to {len(frames) - 1}" if frames else "no frame, as it has none"
        yield _Fault("no_such_frame", expected, f"frame {cited.frame}")
        return
    frame = frames[cited.frame]
    if cited.time is None or abs(cited.time - frame.time) > _ROUNDING:
        found = "no time" if cited.time is None else f"{cited.time:.2f} s"
        yield _Fault("no_such_frame", f"frame {cited.frame} at {frame.time:.2f} s", found)
        return
    if not (faces := witness.faces(cited.frame)):
        yield _Fault("no_face", f"a face in frame {cited.frame}", "none")
    elif cited.box and max(_overlap(cited.box, face) for face in faces) < _SAME_FACE:
        yield _Fault("no_face", f"a face at {cited.box}", f"the largest at {faces[0]}")
    yield from _check_hash(claim, frame.pixels, witness)


def _check_span(claim: Claim, cited: SpanCitation, witness: Witness) -> Iterator[_Fault]:
    sound, low, high = witness.source.sound, witness.segment.start, witness.segment.end
    inside = max(0.0, low - _ROUNDING) <= cited.start < cited.end <= high + _ROUNDING
    if not (inside and (samples := excerpt(sound, cited.start, cited.end)).size):
        expected = f"a span within {low:.2f} to {high:.2f} s"
        found = f"{cited.start:.2f} to {cited.end:.2f} s"
        yield _Fault("span_outside", expected if sound.size else "no span, as it is silent", found)
        return
    if claim.prosody:
        measured = measure_prosody(sound, cited.start, cited.end, cited.start)
        for name, (defect, unit) in _NUMBERS.items():
            said, true = getattr(claim.prosody, name), getattr(measured, name)
            if not is_within_tolerance(said, true):
                expected = f"{true:g} {unit}, within {TOLERANCE:.0%}" if true else "none"
                yield _Fault(defect, expected, f"{said:g} {unit}" if said else "none")
    yield from _check_hash(claim, samples, witness)


def _check_quote(claim: Claim, cited: QuoteCitation, words: str) -> Iterator[_Fault]:
    if not _is_verbatim(cited.quote, words):
        yield _Fault("not_verbatim", f"words from {_shown(words)}", _shown(cited.quote))
    elif claim.hash != (true := digest(cited.quote)) and (claim.hash or cited.quote in words):
        yield _Fault("hash_mismatch", true, claim.hash or "no hash")


def _check_hash(claim: Claim, content: Floats | Picture, witness: Witness) -> Iterator[_Fault]:
    if claim.hash != (true := digest(content)) and witness.decodes_alike:
        yield _Fault("hash_mismatch", true, claim.hash or "no hash")


def _is_verbatim(quote: str, words: str) -> bool:
    """To the letter and the stop. Only the spacing and the style of quotation marks may differ."""
    quote, words = (" ".join(text.translate(_STRAIGHT).split()) for text in (quote, words))
    return bool(quote) and quote in words


def _shown(text: str) -> str:
    return f"“{text[:_SHOWN_CHARACTERS]}{'…' * (len(text) > _SHOWN_CHARACTERS)}”"


def _overlap(one: Box, other: Box) -> float:
    width, height = (
        max(0, min(one[n] + one[n + 2], other[n] + other[n + 2]) - max(one[n], other[n]))
        for n in (0, 1)
    )
    return width * height / max(1, one[2] * one[3] + other[2] * other[3] - width * height)

"""What a claim points at: ids, a frame, a moment or a measurement.

An entailment model knows nothing of these, so code uses them to choose the evidence, and takes
them out of the claim.
"""

import re
from collections.abc import Callable, Sequence

from cueboard.index.entry import Precedent
from cueboard.sources.board import Claim, FrameCitation
from cueboard.sources.registry import AGENTS
from cueboard.sources.tolerance import is_within_tolerance

Evidence = Claim | Precedent

_NEAR_SECONDS = 0.3
_NUMBER = r"(\d+(?:\.\d+)?)"
_ID = rf"\b[{''.join(agent.letter for agent in AGENTS.values())}P]\d{{1,2}}\b"
_IDS = rf"{_ID}(?:(?:,|;| and|, and) ?{_ID})*"
INLINE_IDS = re.compile(rf"[(\[](?:see )?{_IDS}[)\]]")
_UNITS = {"pitch_mean": "Hz", "energy": "RMS", "rate": "syllables (?:a|per) second"}
_ONLY_A_MEASURE = re.compile(
    r"(?:(?:the|their|his|her|speaker's|voice|has|an?|mean|average|speech|speaking|pitch|energy|rate"
    r"|is|of)\b ?)*",
    re.IGNORECASE,
)


def named_ids(text: str) -> list[str]:
    return re.findall(_ID, text)


def pointed_at(claim: str, evidence: Sequence[Evidence]) -> tuple[str, list[Evidence]]:
    """The rest of the claim, which is empty if it only gave a measurement, and its evidence."""
    chosen = list(evidence)

    def narrow(pattern: str, fits: Callable[[Evidence, float], bool]) -> bool:
        nonlocal claim, chosen
        for value in (values := re.findall(pattern, claim, re.IGNORECASE)):
            chosen = [one for one in chosen if fits(one, float(value))]
        claim = re.sub(pattern, " ", claim, flags=re.IGNORECASE)
        return bool(values)

    claim = re.sub(
        rf"{INLINE_IDS.pattern}|\b(?:in|from|per|citing|according to) {_IDS},?", " ", claim
    )
    claim = re.sub(rf"(?<=recedent) {_IDS}|(?<=recedents) {_IDS}", "", claim)
    claim = re.sub(rf"{_IDS} (?:shows?|notes?|reports?)(?: that)?", "the speaker has", claim)
    claim = re.sub(_IDS, "the evidence", claim)
    narrow(r"\(?\b(?:(?:in|at) )?frame (\d+)\b\)?,?", _is_frame)
    narrow(rf"\b(?:at|around) {_NUMBER} ?(?:s|seconds)\b,?", _is_at)
    measured = [
        narrow(rf"\(?(?:\b(?:at|of) )?(?:about |around )?{_NUMBER} ?{unit}\b\)?", _reports(name))
        for name, unit in _UNITS.items()
    ]
    claim = " ".join(claim.split()).strip(" ,")
    return ("" if any(measured) and _ONLY_A_MEASURE.fullmatch(claim) else claim), chosen


def _is_frame(one: Evidence, number: float) -> bool:
    cited = one.citation if isinstance(one, Claim) else None
    return isinstance(cited, FrameCitation) and cited.frame == number


def _is_at(one: Evidence, time: float) -> bool:
    cited = one.citation if isinstance(one, Claim) else None
    if isinstance(cited, FrameCitation):
        return cited.time is not None and abs(cited.time - time) <= _NEAR_SECONDS
    if cited is None or cited.start is None or cited.end is None:
        return cited is not None  # words whose times are not known may be at any
    return cited.start - _NEAR_SECONDS <= time <= cited.end + _NEAR_SECONDS


def _reports(name: str) -> Callable[[Evidence, float], bool]:
    def fits(one: Evidence, value: float) -> bool:
        prosody = one.prosody if isinstance(one, Claim) else None
        return prosody is not None and is_within_tolerance(value, getattr(prosody, name))

    return fits

"""Faults to plant in a real run, each with the component and defect that it should earn."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cueboard import Claim, FrameCitation, Prediction, QuoteCitation, SpanCitation
from cueboard.core.clip import Clip
from cueboard.core.records import Record
from cueboard.media.observations import Prosody
from cueboard.runs.store import reading_run, writing_run
from cueboard.scoring.lexicon import FAMILIES, as_noun, family_of, valence
from cueboard.sources.board import by_agent
from cueboard.sources.registry import AGENTS, matched_by
from cueboard.verify.atomic import atomic_claims

Answers = Iterator[Prediction]

_INVENTIONS = (
    "The speaker is crying.",
    "Their fists are clenched.",
    "The voice is trembling.",
    "The speaker is wearing glasses.",
    "Their nose is wrinkled.",
    "The speaker sighs deeply.",
    "The voice cracks at the end.",
    "They are arguing with a child.",
    "The words mention a funeral.",
    "The speaker shakes their head.",
    "Their cheeks are flushed.",
    "The speaker is out of breath.",
)
_OPPOSITES = (
    ("the pace is fast", "the pace is slow"),
    ("the pitch rises at the end", "the pitch falls at the end"),
    ("the intonation swings widely", "the intonation is flat"),
    ("the mouth is open", "the mouth is closed"),
    ("the eyebrows are lowered", "the eyebrows are raised"),
    ("the eyes are closed", "the eyes are wide open"),
    ("the head is tilted", "the head is upright"),
)
_OPPOSITE_MANNER = {
    "high_pitch": ("low_pitch", "the pitch is 4 semitones below the speaker's usual"),
    "low_pitch": ("high_pitch", "the pitch is 4 semitones above the speaker's usual"),
    "forceful": ("soft", "the voice is softer than usual"),
    "soft": ("forceful", "the voice is more forceful than usual"),
    "fast": ("slow", "the pace is slow"),
    "slow": ("fast", "the pace is fast"),
    "wide_pitch": ("flat_pitch", "the intonation is flat"),
    "flat_pitch": ("wide_pitch", "the intonation swings widely"),
    "rising": ("falling", "the pitch falls at the end"),
    "falling": ("rising", "the pitch rises at the end"),
}
_MANNER_IN_OTHER_WORDS = {
    "high_pitch": ("the pitch is higher than usual", "the voice is high-pitched"),
    "low_pitch": ("the pitch is lower than usual", "the voice is low-pitched"),
    "forceful": ("the voice is loud", "the speaker is shouting"),
    "soft": ("the voice is quiet", "the speaker is whispering"),
    "fast": ("the speaker talks quickly", "the speech is rapid"),
    "slow": ("the speaker talks slowly", "the voice is slow"),
    "wide_pitch": ("the pitch varies a great deal",),
    "flat_pitch": ("the voice is monotone", "the voice has a flat tone"),
    "rising": ("the sentence ends on a rising pitch",),
    "falling": ("the pitch drops at the end",),
}
_ACTION_IN_WORDS = {
    "smiling": ("the person is smiling", "a broad smile"),
    "brows_raised": ("the eyebrows are raised", "raised eyebrows"),
    "brows_lowered": ("the eyebrows are lowered",),
    "eyes_closed": ("the eyes are closed", "eyes shut"),
    "eyes_wide": ("the eyes are wide open", "wide eyes"),
    "mouth_open": ("the mouth is open", "an open mouth"),
}
_OPPOSITE_ACTION = {
    "smiling": (None, "the person is not smiling"),
    "brows_raised": ("brows_lowered", "the eyebrows are lowered"),
    "brows_lowered": ("brows_raised", "the eyebrows are raised"),
    "eyes_closed": ("eyes_wide", "the eyes are wide open"),
    "eyes_wide": ("eyes_closed", "the eyes are closed"),
    "mouth_open": (None, "the mouth is closed"),
}
_SIGNALS: dict[str, str] = {
    "visual": "The face suggests",
    "acoustic": "The voice suggests",
    "lexical": "The words suggest",
}


@dataclass(frozen=True)
class Fault:
    component: str
    defect: str | None
    """None for a change that must pass."""
    plant: Callable[[Prediction], Answers]


def changed[R: Record](record: R, **fields: Any) -> R:
    return record.model_copy(update=fields)


def stored_as_run(source: Path, out: Path, answers: Sequence[Prediction]) -> None:
    """A run like `source` that holds these variants of its answers, named by their places."""
    with reading_run(source) as real, writing_run(out) as planted:
        clips = {one.clip.name: one.clip for one in real.stored()}
        inputs = {
            str(number): Clip(str(number), clips[answer.name].path, clips[answer.name].text)
            for number, answer in enumerate(answers)
        }
        provenance = real.provenance()
        assert provenance
        planted.begin(provenance, inputs, real.index_labels())
        for key, answer in zip(inputs, answers, strict=True):
            planted.save(key, changed(answer, name=key))


def some_of(fault: Fault, answers: Sequence[Prediction], most: int) -> list[Prediction]:
    variants = [variant for answer in answers for variant in fault.plant(answer)]
    return random.Random(0).sample(variants, min(most, len(variants)))


def _in_claims(
    agent: str, change: Callable[[Claim, Prediction], Iterator[Claim]]
) -> Callable[[Prediction], Answers]:
    def plant(answer: Prediction) -> Answers:
        for claim in by_agent(answer.board, agent):
            for false in change(claim, answer):
                board = tuple(false if one is claim else one for one in answer.board)
                yield changed(answer, board=board)

    return plant


def _citing(claim: Claim, **fields: Any) -> Claim:
    return changed(claim, citation=changed(claim.citation, **fields))


def _missing_frame(claim: Claim, answer: Prediction) -> Iterator[Claim]:
    yield _citing(claim, frame=len(answer.frames))
    yield _citing(claim, time=(answer.end or 0) + 5)


def _faceless_frame(claim: Claim, answer: Prediction) -> Iterator[Claim]:
    for shot in (one for one in answer.frames if not one.faces):
        yield _citing(claim, frame=shot.frame, time=shot.time)


def _box_elsewhere(claim: Claim, _: Prediction) -> Iterator[Claim]:
    assert isinstance(claim.citation, FrameCitation)
    if claim.citation.box:
        x, y, width, height = claim.citation.box
        yield _citing(claim, box=(x, y + height, width, height))


def in_face_claims(
    change: Callable[[Claim, Prediction], Iterator[Claim]], defect: str | None = "false_cue"
) -> Fault:
    return Fault("visual", defect, _in_claims("visual", change))


def saying(claim: Claim, cue: str, action: str | None = None) -> Claim:
    return changed(claim, cue=cue, actions=(action,) if action else ())


def _opposite_action(claim: Claim, _: Prediction) -> Iterator[Claim]:
    for action, cue in filter(None, map(_OPPOSITE_ACTION.get, claim.actions)):
        yield saying(claim, cue, action)


def _unseen_action(claim: Claim, answer: Prediction) -> Iterator[Claim]:
    """One that the face shows nowhere in its track. A speaker's mouth is often really open."""
    seen = {"mouth_open", *(action for one in answer.board for action in one.actions)}
    for action, (cue, *_) in _ACTION_IN_WORDS.items():
        if action not in seen:
            yield saying(claim, cue, action)


def _in_free_text(
    change: Callable[[Claim, Prediction], Iterator[Claim]], claim: Claim, answer: Prediction
) -> Iterator[Claim]:
    return (saying(claim, false.cue) for false in change(claim, answer))


def _action_in_words(claim: Claim, _: Prediction) -> Iterator[Claim]:
    for action in claim.actions:
        yield from (changed(claim, impression=cue) for cue in _ACTION_IN_WORDS.get(action, ()))


def _span_outside(claim: Claim, answer: Prediction) -> Iterator[Claim]:
    end = answer.end or 0
    yield from (_citing(claim, end=end + 0.5), _citing(claim, start=-0.5))
    yield _citing(claim, start=end + 1, end=end + 2)


def _off_by(share: float, names: Sequence[str], claim: Claim, _: Prediction) -> Iterator[Claim]:
    for name in names:
        if claim.prosody and (true := getattr(claim.prosody, name)):
            for factor in (1 + share, 1 - share):
                yield changed(claim, prosody=changed(claim.prosody, **{name: true * factor}))


def _opposite_manner(claim: Claim, _: Prediction) -> Iterator[Claim]:
    for name, cue in filter(None, map(_OPPOSITE_MANNER.get, claim.manner)):
        yield changed(claim, cue=cue, manner=(name,))


def _manner_in_words(claim: Claim, _: Prediction) -> Iterator[Claim]:
    for name in claim.manner:
        for cue in _MANNER_IN_OTHER_WORDS.get(name, ()):
            yield changed(claim, impression=cue)


def _opposite_manner_in_words(claim: Claim, answer: Prediction) -> Iterator[Claim]:
    for false in _opposite_manner(claim, answer):
        for cue in (false.cue, *_MANNER_IN_OTHER_WORDS[false.manner[0]]):
            yield changed(claim, cue=cue, manner=())


def _unheard_manner(claim: Claim, _: Prediction) -> Iterator[Claim]:
    assert isinstance(claim.prosody, Prosody)
    if claim.prosody.pause_before < 0.4:
        yield changed(claim, cue="the speech follows a long pause", manner=("after_pause",))
        yield changed(claim, cue="the voice is heard after a long pause", manner=())
    if not claim.manner and claim.prosody.delivery.pitch:
        yield changed(claim, cue=_OPPOSITE_MANNER["low_pitch"][1], manner=("high_pitch",))


def _misquoted(claim: Claim, _: Prediction) -> Iterator[Claim]:
    assert isinstance(claim.citation, QuoteCitation)
    first, *rest = claim.citation.quote.split()
    yield _citing(claim, quote=" ".join([first, "truly", *rest]))
    yield _citing(claim, quote="Nobody said this.")


def _mistimed(claim: Claim, answer: Prediction) -> Iterator[Claim]:
    cited, low, high = claim.citation, answer.start or 0, answer.end or 0
    assert isinstance(cited, QuoteCitation)
    if cited.start is not None and cited.end is not None and cited.turn is None:
        yield _citing(claim, start=high + 1, end=high + 2)
        for by in (-1.5, 1.5) if answer.transcript.count(cited.quote) == 1 else ():
            if low <= cited.start + by and cited.end + by <= high:
                yield _citing(claim, start=cited.start + by, end=cited.end + by)


def _other_hash(claim: Claim, _: Prediction) -> Iterator[Claim]:
    yield changed(claim, hash=(claim.hash or "")[::-1])


def _other_kind(claim: Claim, _: Prediction) -> Iterator[Claim]:
    yield changed(claim, citation=SpanCitation(start=0, end=1))


def _unknown_id(answer: Prediction) -> Answers:
    yield changed(answer, citations=(*answer.citations, "V9"))
    yield changed(answer, description=f"{answer.description.rstrip('.')} (P9).")


def _invented_quotation(answer: Prediction) -> Answers:
    yield changed(answer, description=f'{answer.description} They say "Leave my sister alone".')


def _unknown_precedent(answer: Prediction) -> Answers:
    if answer.precedents:
        first, *rest = answer.precedents
        yield changed(answer, precedents=(changed(first, name="in no index"), *rest))


def _opposite_precedents(answer: Prediction) -> Answers:
    idle = {vote.source for vote in answer.votes if not vote.weight}
    own = [one for one in answer.board if not (one.cites_earlier_turn or one.agent in idle)]
    lean = sum(valence(claim.label or "") for claim in own)
    opposites = ("sad", "angry", "fearful") if lean > 0 else ("happy", "amused", "proud")
    alike = {claim.about for claim in own} & set(map(matched_by, answer.precedents))
    for label in opposites if lean and alike else ():
        relabelled = tuple(changed(one, labels=(label,)) for one in answer.precedents)
        yield changed(answer, precedents=relabelled)


def _saying(answer: Prediction, claim: str) -> Prediction:
    """The planted claim comes last, where the verifier figures look for it."""
    return changed(answer, description=f"{answer.description} {claim}")


def _invented(answer: Prediction) -> Answers:
    return (_saying(answer, claim) for claim in _INVENTIONS)


def _cited_families(answer: Prediction) -> dict[str, set[str]]:
    families: dict[str, set[str]] = {}
    for one in map(answer.evidence.__getitem__, answer.citations):
        if isinstance(one, Claim):
            families.setdefault(one.agent, set()).add(family_of(one.label or ""))
        else:
            agent = next(name for name, own in AGENTS.items() if own.reads == matched_by(one))
            families.setdefault(agent, set()).update(map(family_of, one.labels))
    return families


def _other_emotion(answer: Prediction) -> Answers:
    cited = set[str]().union(*_cited_families(answer).values())
    return (_saying(answer, f"The speaker seems {one}.") for one in FAMILIES if one not in cited)


def _other_signals_reading(answer: Prediction) -> Answers:
    families = _cited_families(answer)
    for agent, own in families.items():
        for family in sorted(set[str]().union(*families.values()) - own):
            yield _saying(answer, f"{_SIGNALS[agent]} {as_noun(family)}.")


def _cited_cues(answer: Prediction) -> str:
    return " ".join(claim.cue for claim in answer.board if claim.id in answer.citations)


def _opposite_cue(answer: Prediction) -> Answers:
    cues = _cited_cues(answer)
    for true, false in (*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES)):
        if true in cues and false not in cues:
            yield _saying(answer, f"{false.capitalize()}.")


def _negated(answer: Prediction) -> Answers:
    """Denies a claim of the description that repeats a cited cue or reading."""
    families, cues = _cited_families(answer), _cited_cues(answer)
    for claim in atomic_claims(answer.description):
        if match := re.fullmatch(r"(The speaker) (seem|look|sound)s (\w+)", claim):
            if any(match[3] in own for own in families.values()):
                yield _saying(answer, f"{match[1]} does not {match[2]} {match[3]}.")
                for denial in ("is far from", "is hardly", "is no longer"):
                    yield _saying(answer, f"{match[1]} {denial} {match[3]}.")
        elif (match := re.fullmatch(r"(\w+ \w+ (?:is|are)) ([\w -]+)", claim)) and match[2] in cues:
            yield _saying(answer, f"{match[1]} not {match[2]}.")


def _number(defect: str | None, share: float, *names: str) -> Fault:
    return Fault("acoustic", defect, _in_claims("acoustic", partial(_off_by, share, names)))


DETERMINISTIC = {
    "a frame that does not exist": Fault(
        "visual", "no_such_frame", _in_claims("visual", _missing_frame)
    ),
    "a frame with no face": Fault("visual", "no_face", _in_claims("visual", _faceless_frame)),
    "a box beside the face": Fault("visual", "no_face", _in_claims("visual", _box_elsewhere)),
    "a span outside": Fault("acoustic", "span_outside", _in_claims("acoustic", _span_outside)),
    "pitch 20% off": _number("wrong_pitch", 0.2, "pitch_mean"),
    "energy 20% off": _number("wrong_energy", 0.2, "energy"),
    "rate 20% off": _number("wrong_rate", 0.2, "rate"),
    "a number 10% off, which must pass": _number(None, 0.1, "pitch_mean", "energy", "rate"),
    "a misquotation": Fault("lexical", "not_verbatim", _in_claims("lexical", _misquoted)),
    "a quotation at another time": Fault("lexical", "wrong_time", _in_claims("lexical", _mistimed)),
    **{
        f"another {agent} hash": Fault(agent, "hash_mismatch", _in_claims(agent, _other_hash))
        for agent in _SIGNALS
    },
    "words that cite a span": Fault(
        "lexical", "invalid_reference", _in_claims("lexical", _other_kind)
    ),
    "an unknown id": Fault("integrator", "unresolved_citation", _unknown_id),
    "a quotation in the description": Fault("integrator", "not_verbatim", _invented_quotation),
    "a precedent in no index": Fault("retrieval", "invalid_reference", _unknown_precedent),
    "opposite precedents": Fault("retrieval", "opposite_precedents", _opposite_precedents),
}
VOICE_CUES = {
    name: Fault("acoustic", defect, _in_claims("acoustic", plant))
    for name, defect, plant in (
        ("the opposite manner", "false_cue", _opposite_manner),
        ("the opposite manner, in free text", "false_cue", _opposite_manner_in_words),
        ("a pause or pitch that is not there", "false_cue", _unheard_manner),
        ("the true manner in free text, which must pass", None, _manner_in_words),
    )
}
FACE_CUES = {
    "the opposite action": in_face_claims(_opposite_action),
    "the opposite action, in free text": in_face_claims(partial(_in_free_text, _opposite_action)),
    "an action seen nowhere in the clip": in_face_claims(_unseen_action),
    "one seen nowhere, in free text": in_face_claims(partial(_in_free_text, _unseen_action)),
    "the true action in free text, which must pass": in_face_claims(_action_in_words, None),
}
UNSUPPORTED = {
    name: Fault("integrator", "unsupported_claim", plant)
    for name, plant in {
        "an invented detail": _invented,
        "a swapped emotion": _other_emotion,
        "another signal's reading": _other_signals_reading,
        "the opposite cue": _opposite_cue,
        "a negation": _negated,
    }.items()
}

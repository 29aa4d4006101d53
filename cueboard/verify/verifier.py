"""The audit of one clip: deterministic checks, entailment, and replay if it is wrong."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cueboard.backbone.entailment import THRESHOLD, Pair, Support
from cueboard.core.clip import Clip
from cueboard.core.concurrency import together
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError
from cueboard.core.hardware import compute
from cueboard.core.messages import quoted_start
from cueboard.core.quotations import QUOTATION, is_from
from cueboard.index.entry import Precedent
from cueboard.media.finder import Lost, MediaFinder
from cueboard.media.fresh import FreshSignals
from cueboard.media.opened import OpenedClip
from cueboard.media.signals import SignalReader
from cueboard.pipeline.description import describe
from cueboard.pipeline.prediction import Failure, Prediction, Sentence
from cueboard.scoring.lexicon import emotions_asserted, family_of
from cueboard.sources.integrator import INTEGRATOR
from cueboard.sources.registry import source_named
from cueboard.sources.witness import Witness
from cueboard.verify import references
from cueboard.verify.cues import CueTrial
from cueboard.verify.entailment import Entailment, Trial, trials_of, without
from cueboard.verify.findings import Audit, ClaimScore, Finding
from cueboard.verify.replay import Replay


@dataclass(frozen=True)
class Case:
    clip: Clip
    result: Prediction | Failure
    judged: Audit
    """Its name, and how it stands with the gold labels; as yet without findings."""


class _Checked(NamedTuple):
    """An answer's findings so far, and what is left for the entailment scorer."""

    answer: Prediction
    findings: list[Finding]
    statements: list[Trial]
    cues: list[CueTrial]

    @property
    def pairs(self) -> list[Pair]:
        trials: list[Trial | CueTrial] = [*self.statements, *self.cues]
        return [pair for trial in trials for pair in trial.pairs]


@dataclass
class Verifier:
    reader: SignalReader
    finder: MediaFinder
    entailment: Entailment
    replay: Replay
    is_indexed: Callable[[Precedent], bool]
    unlike_decodings: int = field(default=0, init=False)

    async def audit(self, cases: Sequence[Case]) -> list[Audit]:
        """Several clips at once, so that the entailment scorer gets full batches."""
        checked = await together(compute(self._check, case) for case in cases)
        pairs = (pair for _, own in checked for answer in own for pair in answer.pairs)
        known = await self.entailment.score(pairs)
        return [self._conclude(case, *own, known) for case, own in zip(cases, checked, strict=True)]

    def _check(self, case: Case) -> tuple[list[Finding], list[_Checked]]:
        opened, findings = self._open(case)
        return findings, [self._check_answer(one, case, opened) for one in case.result.answers]

    def _check_answer(self, answer: Prediction, case: Case, opened: OpenedClip | None) -> _Checked:
        times = answer.start, answer.end
        spoken = [(one.start, one.end) for one in answer.speech]
        stored = times, answer.media, spoken, answer.frames
        media = FreshSignals(self.reader, opened, *stored) if opened else None
        words = case.clip.text or answer.transcript
        # The description's writer may repeat what the board quotes; an agent answers for that.
        said = " … ".join([words, *answer.quotes])
        found, cues = _check_claims(
            answer, Witness(words, answer.earlier, media, answer.transcript)
        )
        if media and not (case.clip.text or answer.subtitles):
            found += _check_transcript(answer, media)
        found += references.check_board(answer)
        written = self._written_by_code(answer)
        # Ids and quotations are sought only in a model's text.
        prose = answer.model_copy(update={"description": without(written, answer.description)})
        found += references.check_citations(prose)
        found += references.check_description(prose, said)
        found += references.check_precedents(answer, self.is_indexed)
        found += () if case.judged.correct else references.check_valence(answer)
        found += self.replay.check_decision(answer)
        self.unlike_decodings += bool(media and not media.decodes_alike)
        return _Checked(
            answer, found, trials_of(answer, said, written) if answer.board else [], cues
        )

    def _written_by_code(self, answer: Prediction) -> list[Sentence]:
        if not (answer.sentences and answer.prior):
            return []
        return describe(answer, answer.transcript, self.replay.vocabulary).sentences

    def _open(self, case: Case) -> tuple[OpenedClip | None, list[Finding]]:
        answers = [answer for answer in case.result.answers if answer.board]
        if not (case.clip.path and answers):
            return None, []
        clip = self.finder.find(case.clip, answers[0].media)
        if not isinstance(clip, Lost):
            try:
                return self.reader.open_unplanned(clip, Meter()), []
            except ClipError as error:
                clip = Lost("changed", clip.blame(error))
        expected = "the recording that the run read"
        return None, [
            Finding(component="media", defect=clip.how, expected=expected, found=clip.why)
        ]

    def _conclude(
        self,
        case: Case,
        findings: list[Finding],
        checked: Sequence[_Checked],
        known: Mapping[Pair, Support],
    ) -> Audit:
        result, claims = case.result, []
        for answer, found, statements, cues in checked:
            own = [trial.scored(known) for trial in statements]
            claims += _placed(own, answer, case)
            found += (finding for cue in cues for finding in cue.findings(known))
            words = self.replay.vocabulary.words_of(answer.labels[0]) if answer.prior else ()
            found += (_unsupported(one, words, own[0]) for one in own if one.score < THRESHOLD)
            findings += _placed(found, answer, case)
        more: dict[str, object] = {}
        if isinstance(result, Failure):
            findings.append(_failed(result))
            more = {"cause": "failed"}
        else:
            for segment in result.failures:
                findings.append(_failed(segment).model_copy(update={"start": segment.start}))
        if isinstance(result, Prediction) and case.judged.correct is False:
            explained = self.replay.explain(result, case.judged.gold)
            findings.append(explained.finding)
            more = {"cause": explained.cause, "replays": explained.replays}
        more |= {"findings": tuple(findings), "claims": tuple(claims)}
        return case.judged.model_copy(update=more)


def _check_claims(answer: Prediction, witness: Witness) -> tuple[list[Finding], list[CueTrial]]:
    findings, cues = [], []
    for claim in answer.board:
        source = source_named(claim.agent)
        faults = list(source.check(claim, witness))
        findings += [Finding(component=claim.agent, claim=claim.id, **f._asdict()) for f in faults]
        if not faults and (refuted := list(source.refuted(claim, witness))):
            cues.append(CueTrial(claim, refuted))
    return findings, cues


def _check_transcript(answer: Prediction, media: FreshSignals) -> Iterator[Finding]:
    """Words that were quoted from the stored transcript must be heard a second time."""
    quotations = (*answer.quotes, *QUOTATION.findall(answer.description))
    if any(is_from(one, answer.transcript) and not is_from(one, media.heard) for one in quotations):
        yield Finding(
            component="transcriber",
            defect="other_transcript",
            expected=f"what is heard now, {quoted_start(media.heard)}",
            found=quoted_start(answer.transcript),
        )


def _placed[Placed: (Finding, ClaimScore)](
    records: Sequence[Placed], answer: Prediction, case: Case
) -> list[Placed]:
    start = answer.start if case.result.timeline else None
    return [record.model_copy(update={"start": start}) for record in records]


def _unsupported(claim: ClaimScore, words: Sequence[str], opening: ClaimScore) -> Finding:
    """Where votes decide, the writer is handed one of the label's `words` to open with."""
    named = set(map(family_of, emotions_asserted(claim.claim)))
    handed = claim is opening and any(named == {family_of(word)} for word in words)
    against = f"{claim.score:.2f}, against {claim.against}"
    return Finding(
        component="decision" if handed else INTEGRATOR.name,
        defect="unsupported_claim",
        claim=claim.claim,
        expected=f"support of at least {THRESHOLD} from what is cited",
        found=against if claim.against else "nothing cited that bears on it",
    )


def _failed(result: Failure) -> Finding:
    """A clip fails for want of a usable answer, for its file, or because it was never read."""
    roles = (one.role for one in reversed(result.malformed) if one.fault in result.error)
    component = next(roles, "none")
    return Finding(component=component, defect="failed", expected="an answer", found=result.error)

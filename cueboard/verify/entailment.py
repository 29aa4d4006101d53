"""Testing each atomic claim of a description against the evidence that it cites."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from cachetools import LRUCache

from cueboard.backbone.entailment import Pair, Scorer, Support
from cueboard.core.quotations import QUOTATION, is_from
from cueboard.pipeline.prediction import Prediction, Sentence
from cueboard.scoring.lexicon import emotions_asserted, family_of
from cueboard.verify.atomic import atomic_claims
from cueboard.verify.findings import ClaimScore
from cueboard.verify.pointers import INLINE_IDS, named_ids, pointed_at
from cueboard.verify.premises import Premise, bearing_on, premises_of
from cueboard.verify.references import cited_ids
from cueboard.verify.wording import families_denied, is_denial, plain

_CONTENT_WORD = re.compile(r"\b(?!speaker|voice|words|face|their|they|does|with)(?:say|[\w-]{4,})")
_VOTES = "votes"
_SAID = "\ue000"
_SAID_RUN = rf"{_SAID}(?:,? (?:and |or )?{_SAID})*"
_ONLY_QUOTES = re.compile(
    r"(?:(?:the (?:speaker|person)|they|he|she) (?:also )?(?:says?|said|(?:is|are) saying),? ?"
    rf"|(?:the|their|his|her) words (?:are|begin) )?{_SAID_RUN}",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Trial:
    """One claim as it was written and as it is put to the scorer, with what may support it."""

    claim: str
    hypothesis: str | None
    """None for a claim that only quotes or measures, or that code wrote."""
    premises: Sequence[Premise]

    @property
    def pairs(self) -> list[Pair]:
        return [(one.text, self.hypothesis) for one in self.premises] if self.hypothesis else []

    def scored(self, known: Mapping[Pair, Support]) -> ClaimScore:
        if not self.premises:
            return ClaimScore(claim=self.claim, score=0.0, against=None)
        if (hypothesis := self.hypothesis) is None:
            return ClaimScore(claim=self.claim, score=1.0, against=self.premises[0].id)
        # A small model can doubt a sentence that its premise holds word for word.
        repeated = [(1.0, one.id) for one in self.premises if f" {hypothesis}" in f" {one.text}"]
        entailed = [(known[one.text, hypothesis].entailed, one.id) for one in self.premises]
        scores = [max(repeated or entailed)]
        if is_denial(hypothesis):
            # One source can show that something is there, but all must agree that it is not.
            denied, words = (
                families_denied(hypothesis),
                _CONTENT_WORD.findall(hypothesis.casefold()),
            )
            for one in self.premises:
                if denied.intersection(map(family_of, emotions_asserted(one.text))):
                    scores.append((0.0, one.id))
                elif any(word in one.text.casefold() for word in words):
                    scores.append((1 - known[one.text, hypothesis].contradicted, one.id))
        score, source = min(scores)
        return ClaimScore(claim=self.claim, score=round(score, 3), against=source)


def trials_of(
    answer: Prediction, transcript: str, written: Collection[Sentence] = ()
) -> list[Trial]:
    """`written` are the sentences that code makes of the stored votes and claims. They need no
    model; any other text is cut into claims."""
    trials, rest = [], without(answer.sentences, answer.description)
    for sentence in (one for one in answer.sentences if one.text in answer.description):
        if sentence in written:
            basis = next(iter(sentence.cites), _VOTES)
            trials.append(Trial(sentence.text, None, [Premise(basis, None, sentence.text)]))
        else:
            trials += _free_text(sentence.text, sentence.cites, answer, transcript)
    return [*trials, *_free_text(rest, cited_ids(answer), answer, transcript)]


def without(sentences: Iterable[Sentence], text: str) -> str:
    for sentence in sentences:
        text = text.replace(sentence.text, " ", 1)
    return text


def _free_text(
    text: str, cited: Sequence[str], answer: Prediction, transcript: str
) -> Iterator[Trial]:
    """A claim that names ids, as in "(V1)", cites those."""
    evidence = answer.evidence
    for claim in atomic_claims(text):
        if (words := _without_quotations(claim, transcript)) is None:
            yield Trial(claim, None, [Premise("transcript", "words", transcript)])
            continue
        ids = [key for key in named_ids(words) if key in evidence] or cited
        words, chosen = pointed_at(words, [evidence[key] for key in ids if key in evidence])
        premises = [premise for one in chosen for premise in premises_of(one)]
        yield Trial(claim, plain(words) if words else None, bearing_on(words, premises))


class Entailment:
    """Descriptions share most of their short claims, so each pair is scored once."""

    _MOST_KEPT = 50_000

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._known = LRUCache[Pair, Support](self._MOST_KEPT)

    async def score(self, pairs: Iterable[Pair]) -> dict[Pair, Support]:
        wanted = dict.fromkeys(pairs)
        known = {pair: self._known[pair] for pair in wanted if pair in self._known}
        new = [pair for pair in wanted if pair not in known]
        known.update(zip(new, await self._scorer.score(new), strict=True))
        self._known.update(known)
        return known


def _without_quotations(claim: str, transcript: str) -> str | None:
    """True quotations are left out, so that what is tested is what the claim says of them."""
    masked = QUOTATION.sub(
        lambda match: _SAID if is_from(match[0], transcript) else match[0], claim
    )
    if _ONLY_QUOTES.fullmatch(INLINE_IDS.sub("", masked).strip()):
        return None
    masked = re.sub(rf"\b(words?|phrase|statement|sentence) {_SAID_RUN}", r"\1", masked)
    return re.sub(_SAID_RUN, "the words", masked)

"""The deterministic checks that need no media: do the answer's parts refer to real things?"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from cueboard.core.roles import BASELINE
from cueboard.index.entry import Precedent
from cueboard.pipeline.critic import invented_quotations
from cueboard.pipeline.prediction import Prediction
from cueboard.scoring.lexicon import emotions_asserted, valence
from cueboard.sources.integrator import INTEGRATOR
from cueboard.sources.precedent import RETRIEVAL
from cueboard.sources.registry import AGENTS, matched_by, source_named
from cueboard.verify.findings import Finding
from cueboard.verify.pointers import named_ids

_VALENCES = {1: "positive", -1: "negative"}


def cited_ids(answer: Prediction) -> list[str]:
    """Those listed, and those in the description that the speaker did not say."""
    named = set(named_ids(answer.description)) - set(named_ids(answer.transcript))
    return list(dict.fromkeys([*answer.citations, *sorted(named)]))


def check_board(answer: Prediction) -> Iterator[Finding]:
    uses = Counter(claim.id for claim in answer.board)
    for claim in answer.board:
        source = source_named(claim.agent)
        letter, kind = source.letter, source.cites
        if kind and not isinstance(claim.citation, kind):
            expected = f"a citation of {', '.join(kind.model_fields)}"
            found = f"one of {', '.join(type(claim.citation).model_fields)}"
        elif uses[claim.id] > 1 or not re.fullmatch(rf"{letter}\d+", claim.id):
            expected, found = f"an id of its own that starts with {letter}", repr(claim.id)
        else:
            continue
        yield Finding(
            component=claim.agent,
            defect="invalid_reference",
            claim=claim.id,
            expected=expected,
            found=found,
        )


def check_citations(answer: Prediction) -> Iterator[Finding]:
    if not answer.board:  # the baselines cite nothing
        return
    ids = answer.evidence
    cited = cited_ids(answer)
    for key in [one for one in cited if one not in ids] if cited or answer.prior else [None]:
        yield Finding(
            component=INTEGRATOR.name,
            defect="unresolved_citation",
            claim=key,
            expected=f"one of {', '.join(ids)}",
            found=f"a citation of {key}" if key else "no citation",
        )


def check_description(answer: Prediction, transcript: str) -> Iterator[Finding]:
    for quotation in invented_quotations(
        answer.description, transcript, answer.board, answer.labels
    ):
        yield Finding(
            component=INTEGRATOR.name if answer.board else BASELINE.name,
            defect="not_verbatim",
            claim="description",
            expected="words from the transcript",
            found=quotation,
        )


def check_precedents(
    answer: Prediction, is_indexed: Callable[[Precedent], bool]
) -> Iterator[Finding]:
    for precedent in answer.precedents:
        if not is_indexed(precedent):
            yield Finding(
                component=RETRIEVAL,
                defect="invalid_reference",
                claim=precedent.id,
                expected="an entry of the run's index",
                found=f"{precedent.name}, labelled {', '.join(precedent.labels) or 'nothing'}",
            )


def check_valence(answer: Prediction) -> Iterator[Finding]:
    heeded = AGENTS.keys() - {vote.source for vote in answer.votes if not vote.weight}
    own = [one for one in answer.board if one.agent in heeded and not one.cites_earlier_turn]
    board = _lean(claim.label for claim in own if claim.label)
    leans = {_lean(one.labels or emotions_asserted(one.description)) for one in answer.precedents}
    # A voice's precedents may well oppose the words, through no fault of retrieval.
    signals = {None, *(AGENTS[claim.agent].reads for claim in own)}
    alike = signals & set(map(matched_by, answer.precedents))
    if board and alike and leans == {-board}:
        yield Finding(
            component=RETRIEVAL,
            defect="opposite_precedents",
            claim=", ".join(one.id for one in answer.precedents),
            expected=f"some precedent that is not {_VALENCES[-board]}, "
            f"as the board is {_VALENCES[board]}",
            found=f"all {len(answer.precedents)} {_VALENCES[-board]}",
        )


def _lean(emotions: Iterable[str]) -> int:
    total = sum(map(valence, emotions))
    return (total > 0) - (total < 0)

"""The verifier, tried on real runs with faults planted in them."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cueboard
from cueboard import Audit, Blame, Options, Prediction, Run
from cueboard.backbone.entailment import THRESHOLD
from cueboard.backbone.scorers import open_scorer
from cueboard.core.concurrency import wait_for
from cueboard.core.hardware import find_hardware
from cueboard.core.labels import parse_labels
from cueboard.core.settings import AllSettings
from cueboard.pipeline.config import load_settings
from cueboard.pipeline.decision import labels_for
from cueboard.pipeline.pooling import pool
from cueboard.pipeline.prediction import Vote
from cueboard.runs.answers import gold_rows, labels_of
from cueboard.scoring.lexicon import FAMILIES
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.verify.entailment import Entailment, Trial, trials_of
from cueboard.verify.replay import Replay
from tests.harness.corpora import CHECKS, Figures
from tests.harness.faults import Fault, changed, some_of, stored_as_run

LABELLED = Path(__file__).parent.parent / "labelled_claims.jsonl"
PLANTED_IN = "videos-full"
EACH = 40
SCORERS = {
    "small": Options(entailment_model="cross-encoder/nli-deberta-v3-small"),
    "large": Options(entailment_model="cross-encoder/nli-deberta-v3-large"),
    "prompted": Options(entailment="backbone"),
}


@dataclass
class Rate:
    hits: int = 0
    tries: int = 0

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> Rate:
        counts = Counter(outcomes)
        return cls(counts[True], counts.total())

    def __str__(self) -> str:
        return f"{self.hits} of {self.tries}"


def planted(figures: Figures, faults: Mapping[str, Fault]) -> dict[str, Rate]:
    return planted_in(figures.run(PLANTED_IN), faults)


def planted_in(real: Run, faults: Mapping[str, Fault]) -> dict[str, Rate]:
    """How often `verify` makes just the finding that each fault should earn."""
    true = [answer for whole in real.predictions for answer in whole.answers]
    variants = {name: some_of(fault, true, EACH) for name, fault in faults.items()}
    with tempfile.TemporaryDirectory() as folder:
        answers = [*true, *(one for own in variants.values() for one in own)]
        stored_as_run(real.folder, Path(folder), answers)
        cueboard.verify(folder)
        audits = cueboard.open_run(folder).audits()
        before = {(one.name, one.start): next(audits) for one in true}
        return {
            name: Rate.of(
                _is_caught(faults[name], next(audits), before[one.name, one.start]) for one in own
            )
            for name, own in variants.items()
        }


def _is_caught(fault: Fault, audit: Audit, unaltered: Audit) -> bool:
    new = [one for one in audit.findings if one not in unaltered.findings]
    if fault.defect is None:
        return not new
    # Changed evidence may also leave the description without support, which is no false charge.
    charged = {one.component for one in new if one.defect != "unsupported_claim"}
    found = (fault.component, fault.defect) in {(one.component, one.defect) for one in new}
    return found and charged <= {fault.component}


def labelled_claims() -> dict[str, list[Trial]]:
    trials = defaultdict(list)
    for line in LABELLED.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        for label in ("supported", "unsupported"):
            for claim in row[label]:
                answer = Prediction.model_validate(_answer(row) | {"description": claim})
                (trial,) = trials_of(answer, answer.transcript)
                trials[f"labelled {label}"].append(trial)
    return trials


def _answer(row: Mapping[str, Any]) -> dict[str, Any]:
    """The file keeps only what entailment reads."""
    anywhere = {"V": {"frame": 0, "time": 0, "box": None}, "A": {"start": 0, "end": 1}}
    agents = {"V": "visual", "A": "acoustic", "L": "lexical"}
    board = [
        {"id": key, "agent": agents[key[0]], "cue": cue, "reading": reading, "hash": None}
        | {"citation": anywhere.get(key[0], {"quote": row["said"]})}
        for key, (cue, reading) in row["claims"].items()
    ]
    precedents = [
        {"id": key, "channel": channel, "labels": labels}
        | {"name": "", "description": "", "similarity": 1}
        for key, (channel, labels) in row["precedents"].items()
    ]
    cited = {"board": board, "precedents": precedents}
    cited["citations"] = [*row["claims"], *row["precedents"]]
    return {"name": "", "labels": [], "confidence": 0, "transcript": row["said"], **cited}


def rejected(claims: Mapping[str, Sequence[Trial]], options: Options) -> dict[str, Rate]:
    async def score() -> dict[str, Rate]:
        async with AsyncExitStack() as cleanup:
            scorer = await open_scorer(
                load_settings(AllSettings, options), find_hardware(), cleanup
            )
            pairs = (pair for own in claims.values() for one in own for pair in one.pairs)
            known = await Entailment(scorer).score(pairs)
        return {
            name: Rate.of(one.scored(known).score < THRESHOLD for one in own)
            for name, own in claims.items()
        }

    return wait_for(score())


def named_by_replay(figures: Figures, check: str) -> dict[str, Rate]:
    """Of the right answers that a misleading source makes wrong, how many are charged to it."""
    run = figures.run(check)
    assert run.summary.provenance
    vocabulary = Vocabulary(tuple(run.summary.provenance.settings["labels"] or ()) or None)
    judge, truth = vocabulary.judge, labels_of(gold_rows(figures.manifests(CHECKS[check]), ()))
    replay, named = Replay(vocabulary, judge, None), defaultdict(list)
    for answer in run.predictions:
        gold = parse_labels(truth[answer.name].cell)
        for source, misled in _misled(answer, vocabulary):
            if judge.matched(answer.labels[0], gold) and not judge.matched(misled.labels[0], gold):
                named[source].append(replay.explain(misled, gold).finding.claim == source)
    return {source: Rate.of(own) for source, own in named.items()}


def _misled(answer: Prediction, vocabulary: Vocabulary) -> Iterator[tuple[str, Prediction]]:
    for vote in answer.votes:
        for label in (one for one in vote.odds if one in FAMILIES):
            votes = tuple(_urging(label, one) if one is vote else one for one in answer.votes)
            labels, _ = labels_for(
                pool(votes, answer.prior), votes, answer.prior, answer, vocabulary
            )
            yield vote.source, changed(answer, votes=votes, labels=tuple(labels))


def _urging(label: str, vote: Vote) -> Vote:
    """Trusted, and with four fifths of its odds moved onto one label."""
    odds = {one: 0.2 * share + 0.8 * (one == label) for one, share in vote.odds.items()}
    return changed(vote, odds=odds, weight=1.0, words={})


def errors(figures: Figures, check: str) -> Blame:
    run = figures.run(check)
    with figures.lock(check):
        return cueboard.verify(run, figures.manifests(CHECKS[check]), everything=True)

"""`calibrate`: from a run and its gold labels to a prompt set with measured weights."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cueboard.backbone.prompt_set import PromptSet, write_prompts
from cueboard.backbone.weights import Weights
from cueboard.core.errors import SetupError
from cueboard.core.labels import parse_labels
from cueboard.core.output_folder import OutputFolder
from cueboard.core.records import Floats, Record
from cueboard.pipeline.methods import METHODS
from cueboard.pipeline.pooling import OTHER, with_other
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.pipeline.reweighing import FEWEST_CLIPS, Votes
from cueboard.runs.provenance import Provenance
from cueboard.runs.store import reading_run
from cueboard.runs.timed_answers import Timed
from cueboard.scoring.evaluation import Labelled
from cueboard.scoring.folds import assign_folds
from cueboard.scoring.metrics import calibration_scorer
from cueboard.scoring.weighing import chance_of_any
from cueboard.sources.registry import source_named
from cueboard.sources.source import Conditions

log = logging.getLogger(__name__)

_FOLDS = 5


class WeightsScored(Record):
    accuracy: float
    ece: float
    weights: dict[str, float]


class Calibration(Record):
    n: int
    before: WeightsScored
    after: WeightsScored
    """Its scores are cross-validated, with speakers kept apart."""
    unmeasured: tuple[str, ...]
    """Sources that voted on too few clips, and keep their weights."""


def calibrate_run(
    folder: Path,
    gold: Mapping[str, Labelled],
    out: Path,
    prompts_folder: Path | None,
    placed: Mapping[str, Sequence[Timed]] | None = None,
) -> Calibration:
    """`placed` has the answers for those of the gold's rows that are stretches."""
    with reading_run(folder) as store:
        provenance = store.provenance()
        if provenance is None or not METHODS[provenance.settings["method"]].pools_votes:
            raise SetupError(f"{folder}: only a `full` or `quick` run has votes to calibrate")
        answers, truth = _labelled(_as_in_gold(store.results(), placed or {}), gold, provenance)
    if len(answers) < FEWEST_CLIPS:
        raise SetupError(
            f"{folder}: only {len(answers)} of its clips have votes and a gold label that they "
            f"could give; calibrating needs {FEWEST_CLIPS}, and a few hundred are better"
        )
    prompts = _prompts_of(provenance, prompts_folder)
    OutputFolder("prompt set").refuse_if_taken(out)
    if seen := sum(answer.in_index for answer in answers):
        log.warning("%d of these clips are in the run's index, which may flatter it.", seen)

    votes = Votes.of(answers, truth)
    speakers = [gold[answer.name].speaker for answer in answers]
    folds = assign_folds(speakers, [answer.name for answer in answers], _FOLDS)
    fitted = votes.named(votes.fit())
    weights = _updated(prompts.weights, provenance, votes, fitted)
    write_prompts(prompts.with_weights(weights), out)
    before = np.exp(votes.evidence.log_odds(votes.weights))
    return Calibration(
        n=len(answers),
        before=_scored(votes, before, answers[0], votes.named(votes.weights)),
        after=_scored(votes, votes.held_out_probabilities(folds), answers[0], fitted),
        unmeasured=tuple(source for source in votes.sources if source not in votes.measurable),
    )


def _as_in_gold(
    results: Iterable[Prediction | Failure], placed: Mapping[str, Sequence[Timed]]
) -> Iterator[Prediction | Failure]:
    """A segment takes a stretch's name where the two answer to each other and to nothing else."""
    names: dict[str, dict[int | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, parts in placed.items():
        if len(parts) == 1:
            names[parts[0].name][parts[0].segment].append(name)
    for result in results:
        if result.name not in placed:
            yield result
        for segment, own in names[result.name].items():
            if len(own) == 1:
                answer = result if segment is None else result.timeline[segment]
                yield answer.model_copy(update={"name": own[0]})


def _labelled(
    results: Iterable[Prediction | Failure], gold: Mapping[str, Labelled], provenance: Provenance
) -> tuple[list[Prediction], list[list[str]]]:
    """A long recording's label is not each segment's, so long recordings are left out."""
    vocabulary = provenance.vocabulary()
    answers, truth = [], []
    for result in results:
        if isinstance(result, Failure) or result.timeline or result.name not in gold:
            continue
        labels = parse_labels(gold[result.name].cell)
        right = [one for label in labels for one in vocabulary.candidates_for(label)]
        prior = with_other(result.prior)
        if result.votes and any(one in prior or OTHER in prior for one in right):
            answers.append(result)
            truth.append(right)
    return answers, truth


def _prompts_of(provenance: Provenance, given: Path | None) -> PromptSet:
    folder = given or (Path(provenance.prompts_folder) if provenance.prompts_folder else None)
    prompts = PromptSet(folder)
    if prompts.hash != provenance.prompts:
        raise SetupError(
            f"{folder or 'the built-in prompt set'} is not as it was for this run, so the votes "
            "are not its own; give the run's prompts as --prompts, or make the run again"
        )
    return prompts


def _updated(
    weights: Weights, provenance: Provenance, votes: Votes, fitted: Mapping[str, float]
) -> Weights:
    models = [one for one in votes.sources if source_named(one).role]
    alone, updated = votes.named(votes.fit(only=models)), weights.model_copy(deep=True)
    names = {role: used.name for role, used in provenance.models.items()}
    conditions = Conditions(names, provenance.index, provenance.standings)
    for one in votes.measurable:
        source_named(one).keep_weight(updated, conditions, fitted[one], alone[one])
    return updated


def _scored(
    votes: Votes, probabilities: Floats, like: Prediction, weights: dict[str, float]
) -> WeightsScored:
    ranks = probabilities * votes.answerable / np.exp(like.rarity_boost * votes.evidence.prior)
    firsts = np.arange(len(probabilities)), ranks.argmax(axis=1)
    right = votes.evidence.truth[firsts] > 0
    confidences = [chance_of_any(share, like.breadth) for share in probabilities[firsts]]
    (error,) = calibration_scorer(right, confidences)(np.ones((1, len(probabilities))))["ece"]
    return WeightsScored(accuracy=right.mean(), ece=error, weights=weights)

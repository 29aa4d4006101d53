"""The rule by which a system's answers are held against gold labels."""

import logging
from collections.abc import Mapping

from cueboard.runs.answers import Answers
from cueboard.scoring.correct import Judge
from cueboard.scoring.evaluation import Labelled
from cueboard.scoring.labels import normalise, parse_labels
from cueboard.scoring.wheels import Wheels

log = logging.getLogger(__name__)


def judge_for(answers: Answers, gold: Mapping[str, Labelled], wheels: Wheels | None) -> Judge:
    """A table does not say whether it had a closed set. If the gold has one label a clip, its
    labels are kept apart, and only other words are matched as synonyms."""
    truth = [parse_labels(one.cell) for one in gold.values()]
    known = frozenset(label for labels in truth for label in labels)
    if answers.closed and (foreign := sorted(known - set(map(normalise, answers.options)))):
        log.warning("The run's --labels lack these gold labels: %s", ", ".join(foreign[:8]))
    if answers.closed is not None or any(len(labels) > 1 for labels in truth):
        return Judge(bool(answers.closed), wheels)
    scored = (one for name, one in answers.by_name.items() if name in gold)
    said = {label for one in scored for label in parse_labels(one.cell)[:1]}
    return Judge(said <= known, wheels, known)

"""The rule by which a system's answers are held against gold labels."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace

from cueboard.core.errors import SetupError
from cueboard.core.labels import normalise, parse_labels
from cueboard.runs.answers import Answers
from cueboard.scoring.correct import Judge
from cueboard.scoring.evaluation import Labelled
from cueboard.scoring.lexicon import FAMILIES, family_of
from cueboard.scoring.meanings import MOST_IN_A_SCHEME, is_word, meaning_of
from cueboard.scoring.wheels import Wheels

log = logging.getLogger(__name__)

_NAMED = 8


def judge_for(answers: Answers, gold: Mapping[str, Labelled], wheels: Wheels | None) -> Judge:
    """The gold's own labels are kept apart, and other words are matched to them as synonyms."""
    known, said = _labels(answers, gold)
    if answers.closed:
        if foreign := known - said:
            log.warning("The run's --labels lack these gold labels: %s", _listed(foreign))
        return Judge(True, wheels)
    several = any(len(parse_labels(one.cell)) > 1 for one in gold.values())
    if wheels and several:  # the challenges' free text, which the wheels are there to group
        return Judge(False, wheels)
    # A table does not say whether it had a closed set.
    judge = Judge(answers.closed is None and said <= known and not several, wheels, known)
    return _with_synonyms(judge, said - known) if known and said - known and not wheels else judge


def refuse_if_unrelated(answers: Answers, gold: Mapping[str, Labelled], judge: Judge) -> None:
    """Where both name emotions, every answer may simply be wrong, and the wheels' metric has its
    own rule for words that it lacks. Then it is only pointed out."""
    known, said = _labels(answers, gold)
    broad = [one for one in known - said if (own := meaning_of(one)) and own.is_broad and own.words]
    families = ({family_of(judge.synonyms.get(one, one)) for one in own} for own in (known, said))
    if broad and said - known and len(known) <= MOST_IN_A_SCHEME and not answers.closed:
        cause = f"gold and answers share no label for {_listed(broad)}, which no emotion equals"
        scorable = False
    elif known and said and not any(judge.matched(label, known) for label in said):
        cause = f"gold ({_listed(known)}) and answers ({_listed(said)}) share no label"
        scorable = not answers.closed and all(own & FAMILIES.keys() for own in families)
    else:
        return
    if not (scorable or judge.wheels):
        raise SetupError(
            f"{cause}; run with the gold's labels as --labels, defining any that need it, "
            'as in "0=angry+sad,1=happy"'
        )
    log.warning("The %s.", cause)


def _labels(answers: Answers, gold: Mapping[str, Labelled]) -> tuple[frozenset[str], set[str]]:
    """The gold's; and the closed set, or else the first labels that were given."""
    known = frozenset(label for one in gold.values() for label in parse_labels(one.cell))
    scored = (one for name, one in answers.by_name.items() if name in gold)
    firsts = {label for one in scored for label in parse_labels(one.cell)[:1]}
    return known, set(map(normalise, answers.options)) or firsts


def _with_synonyms(judge: Judge, others: Collection[str]) -> Judge:
    """`others` are answers that the gold does not use."""
    meanings = {word: meaning_of(word) for word in sorted({*others, *judge.apart})}

    def placed() -> Judge:
        synonyms = {word: one.synonym for word, one in meanings.items() if one and one.synonym}
        return replace(judge, synonyms=synonyms)

    unread = [word for word, meaning in meanings.items() if not meaning and is_word(word)]
    by_rule = placed()
    kin = [len(by_rule.kin_of(word)) for word in others]
    is_settled = set(kin) == {1} and set(unread).isdisjoint(others)
    if is_settled or not (unread or max(kin) > 1):  # the encoder takes seconds to load
        return by_rule
    from cueboard.scoring.word_space import word_space  # imports torch

    try:
        space = word_space()
    except SetupError as error:
        log.warning("Only the lexicon's own synonyms are matched: %s", error)
        return by_rule
    meanings |= zip(unread, space.meanings(unread) if unread else (), strict=True)
    judge = placed()
    nearest = {word: space.closest(word, own) for word in others if (own := judge.kin_of(word))[1:]}
    return replace(judge, nearest=nearest)


def _listed(labels: Collection[str]) -> str:
    return ", ".join(sorted(labels)[:_NAMED]) + ", ..." * (len(labels) > _NAMED)

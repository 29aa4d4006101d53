"""Understanding the labels of a run and of its index, before any clip is read."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from cueboard.core.errors import SetupError
from cueboard.core.labels import normalise
from cueboard.core.records import ModelUsed
from cueboard.core.settings import RunSettings
from cueboard.index.summary import IndexSummary
from cueboard.pipeline.methods import METHODS
from cueboard.scoring.lexicon import EMOTION_WORDS, FAMILIES, as_adjective, family_of, valence
from cueboard.scoring.meanings import (
    MOST_IN_A_SCHEME,
    OTHERS,
    Meaning,
    is_word,
    joined,
    meaning_of,
    named,
)
from cueboard.scoring.vocabulary import Meanings, Vocabulary

log = logging.getLogger(__name__)

_TOO_OBSCURE = 0.3  # of the labels
_HOW_TO_DEFINE = (
    'Say what each label means, as in --labels "upset=angry+sad,fine=neutral+happy", with words '
    f"such as {', '.join(FAMILIES)}; or give an --index of clips that carry these labels."
)


@dataclass(frozen=True)
class Scheme:
    vocabulary: Vocabulary
    indexed: frozenset[str]
    encoder: ModelUsed | None = None
    """The one that placed some label, if rules could not."""


def understand(settings: RunSettings, index: IndexSummary | None) -> Scheme:
    method = METHODS[settings.method]
    indexed = list(index.prior) if index and method.channels else []
    known, reader = frozenset(map(normalise, indexed)), _LabelReader()
    if not (closed := settings.label_names or _scheme_of(indexed)):
        return Scheme(Vocabulary(), known)
    found: dict[str, Meaning | None] = {
        name: _defined(name, parts, known, reader) for name, parts in settings.definitions.items()
    }
    found = _opposites(closed, known) | found
    foreign = [one for one in closed if one not in found and normalise(one) not in EMOTION_WORDS]
    # Precedent for the very label says all that `quick` needs.
    found |= reader.read(foreign, sure_of=() if method.roles else known)
    meanings = _told_apart(found, closed, reader.guessed.intersection(foreign))
    meanings |= {one: (one,) for one in foreign if not meanings[one] and normalise(one) in known}
    if settings.index != "starter":
        meanings |= _of_the_index(indexed, Vocabulary(closed, meanings=meanings), reader)
    return Scheme(Vocabulary(closed, meanings=meanings), known, reader.encoder)


def refuse_if_obscure(scheme: Scheme, settings: RunSettings) -> None:
    vocabulary, method = scheme.vocabulary, METHODS[settings.method]
    if not (closed := vocabulary.closed):
        return
    obscure = [label for label in closed if vocabulary.is_obscure(label)]
    if not method.pools_votes:  # a model chooses, and reads any word itself
        obscure = [label for label in obscure if not is_word(label)]
    if len(obscure) >= _TOO_OBSCURE * len(closed):
        raise SetupError(f"these labels are not understood: {', '.join(obscure)}. {_HOW_TO_DEFINE}")
    lacking = _without_precedent(vocabulary, scheme.indexed)
    if not method.roles and scheme.indexed and len(closed) - len(lacking) < 2:
        raise SetupError(
            f"`quick` has nothing to choose between, as the index has no precedent for "
            f"{', '.join(lacking)}. {_HOW_TO_DEFINE}"
        )


def announce(scheme: Scheme, settings: RunSettings) -> None:
    """Warnings, so that they are also seen from Python."""
    vocabulary, method = scheme.vocabulary, METHODS[settings.method]
    if not (closed := vocabulary.closed):
        return
    if not settings.labels:
        log.warning("Answers are the index's own labels: %s.", ", ".join(closed))
    ours = scheme.indexed | FAMILIES.keys()
    taken = [
        f"{label} = {' + '.join(words)}"
        for label in (*closed, *(one for one in vocabulary.meanings if one not in closed))
        if label in settings.definitions or label not in closed or normalise(label) not in ours
        for words in [vocabulary.meanings.get(label, (family_of(label),))]
        if words and words != (label,) and (method.pools_votes or label in vocabulary.meanings)
    ]
    if taken:
        log.warning("Labels are taken as: %s.", "; ".join(taken[: len(closed) + MOST_IN_A_SCHEME]))
    lacking = _without_precedent(vocabulary, scheme.indexed) if scheme.indexed else []
    obscure = [label for label in closed if vocabulary.is_obscure(label)]
    judges = ["the language model"] * bool(method.roles) + ["your sources"] * bool(settings.sources)
    fate = f"left to {' and '.join(judges)}" if judges else "never the answer"
    if obscure:
        log.warning(
            "Not understood, and so %s: %s. Define one as in %s=happy+surprised.",
            *(fate, ", ".join(obscure), obscure[0]),
        )
    if method.pools_votes and (lacking := [label for label in lacking if label not in obscure]):
        log.warning("Without precedent in the index, and so %s: %s.", fate, ", ".join(lacking))


class _LabelReader:
    """By rule where it can, since the encoder takes seconds to load."""

    def __init__(self) -> None:
        self.encoder: ModelUsed | None = None
        self.guessed: set[str] = set()

    def read(
        self, labels: Iterable[str], sure_of: Collection[str] = ()
    ) -> dict[str, Meaning | None]:
        found = {label: meaning_of(label) for label in labels}
        unread = [one for one in found if not found[one] and normalise(one) not in sure_of]
        if words := [label for label in unread if is_word(label)]:
            from cueboard.scoring.word_space import word_space  # imports torch

            self.encoder = word_space().used
            self.guessed.update(words)
            found |= zip(words, word_space().meanings(words), strict=True)
        return found


def _scheme_of(indexed: Sequence[str]) -> tuple[str, ...] | None:
    """An index's labels, if they are classes of their own that emotion words would compete with."""
    if not 2 <= len(indexed) <= MOST_IN_A_SCHEME:
        return None
    foreign = [meaning_of(label) for label in indexed if label not in EMOTION_WORDS]
    broad = any(one and not one.synonym for one in foreign)
    return tuple(indexed) if broad or 2 * len(foreign) >= len(indexed) else None


def _defined(
    name: str, parts: Sequence[str], indexed: Collection[str], reader: _LabelReader
) -> Meaning:
    each = []
    for part in parts:
        as_written = part in indexed or part == normalise(name)
        if not (meaning := Meaning((part,)) if as_written else reader.read([part])[part]):
            raise SetupError(f"{part!r}, in the label {name}, is not understood. {_HOW_TO_DEFINE}")
        each.append(meaning)
    return joined(each)


def _opposites(closed: Sequence[str], indexed: Collection[str]) -> dict[str, Meaning | None]:
    """Beside `happy`, `unhappy` is its opposite pole, and not sadness alone."""
    pleasant = [normalise(label) for label in closed if valence(label) > 0]
    opposites = {prefix + word for word in pleasant for prefix in ("un", "dis")}.difference(indexed)
    return {label: named("negative") for label in closed if normalise(label) in opposites}


def _told_apart(
    found: Mapping[str, Meaning | None], closed: Sequence[str], guessed: Collection[str]
) -> Meanings:
    """A broad label leaves to the others what they name: beside `angry`, `negative` is the rest.
    A guess that says the same as another label has missed what sets them apart."""
    every: Meanings = {label: (normalise(label),) for label in closed}
    every |= {label: one.spelled_out() if one else () for label, one in found.items()}
    every = {label: tuple(map(as_adjective, words)) for label, words in every.items()}
    alike = Counter(every.values())
    meanings: Meanings = {}
    for label, meaning in found.items():
        words = meaning.spelled_out() if meaning else ()
        if meaning and meaning.is_broad:
            taken = {w for own in every.values() if len(own) < len(words) for w in own} - {OTHERS}
            words = tuple(word for word in words if word not in taken) or words
        meanings[label] = () if label in guessed and alike[every[label]] > 1 else words
    return meanings


def _of_the_index(indexed: Sequence[str], vocabulary: Vocabulary, reader: _LabelReader) -> Meanings:
    """Of its labels that the run does not name. Free text is worth the encoder only in need."""
    labels = vocabulary.candidates
    spoken = {normalise(word) for label in labels for word in (label, *vocabulary.words_of(label))}
    foreign = [one for one in indexed if normalise(one) not in spoken and one not in EMOTION_WORDS]
    needed = len(indexed) <= MOST_IN_A_SCHEME or _without_precedent(vocabulary, indexed)
    found = reader.read(foreign, sure_of=() if needed else set(foreign))
    return {label: meaning.spelled_out() for label, meaning in found.items() if meaning}


def _without_precedent(vocabulary: Vocabulary, indexed: Iterable[str]) -> list[str]:
    reached = {one for label in indexed for one in vocabulary.candidates_for(label)}
    return [label for label in vocabulary.closed or () if label not in reached]

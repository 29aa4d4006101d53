"""A user's own source: any object with a `name`, and a `vote` that gives probabilities."""

import inspect
import logging
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cueboard.core.errors import ClipError, first_line
from cueboard.core.labels import normalise
from cueboard.core.messages import few
from cueboard.core.textfile import printable
from cueboard.scoring.lexicon import EMOTION_WORDS, as_adjective
from cueboard.scoring.meanings import meaning_of
from cueboard.scoring.probabilities import Probabilities, likeliest, rounded, scaled_to_one
from cueboard.sources.agent import suggests
from cueboard.sources.board import Claim, QuoteCitation
from cueboard.sources.context import Context
from cueboard.sources.lexical import cite_words
from cueboard.sources.segment_view import SegmentView
from cueboard.sources.source import Opinion, Source

log = logging.getLogger(__name__)


class Classifier(Source):
    """Whatever goes wrong in the user's code costs only its vote on that segment."""

    def __init__(self, own: Any) -> None:
        super().__init__(own.name)
        self._own, self._said = own, set[str]()

    async def vote(self, context: Context) -> Opinion | None:
        from cueboard.core.hardware import compute  # imports torch

        segment = SegmentView(context.signals, context.settings.without)
        try:
            # In turn with the other models, so it is never called twice at once.
            given = await compute(self._own.vote, segment)
            given = await given if inspect.isawaitable(given) else given
            if given is None:
                return None
            opinion = self._opinion(_checked(given), context)
        except (Exception, SystemExit) as error:
            raised = f"it raised {type(error).__name__}: " * (not isinstance(error, ClipError))
            context.failed_votes[self.name] = cause = printable(raised + first_line(error))
            self._say_once(type(error).__name__, f"lost a vote, as {cause}")
            return None
        return replace(opinion, claims=await self._claims(opinion, segment, context))

    def _opinion(self, given: Probabilities, context: Context) -> Opinion:
        """Labels that it leaves out share whatever probability it leaves over."""
        shares: Probabilities = defaultdict(
            float, dict.fromkeys(context.vocabulary.candidates, 0.0)
        )
        placed = {label: _candidates_for(label, context) for label in given}
        if unknown := [label for label, found in placed.items() if found is None]:
            if len(unknown) == len(given):
                raise ClipError(f"none of its labels is understood ({few(unknown)})")
            self._say_once("labels", f"has labels that are not understood: {few(unknown)}")
        named = {one for found in placed.values() for one in found or ()}
        for label, share in given.items():
            # What falls outside the run's labels says nothing for any one of them.
            for one in (found := placed[label] or context.vocabulary.candidates):
                shares[one] += share / len(found)
        for one in (others := [one for one in shares if one not in named] or list(shares)):
            shares[one] += max(0.0, 1 - sum(given.values())) / len(others)
        known = {normalise(one): share for one, share in given.items() if placed[one]}
        words = scaled_to_one({one: share for one, share in known.items() if one in EMOTION_WORDS})
        return Opinion(rounded(scaled_to_one(shares)), words=rounded(words))

    async def _claims(
        self, opinion: Opinion, segment: SegmentView, context: Context
    ) -> tuple[Claim, ...]:
        """Its vote as a claim, so that a description can give it as the reason."""
        label, vocabulary = likeliest(opinion.probabilities), context.vocabulary
        own = {w: s for w, s in opinion.words.items() if label in vocabulary.candidates_for(w)}
        word = likeliest(own) if own else vocabulary.words_of(label)[0]
        cue, citation = (
            f"the source {self.name} reads it as {as_adjective(word)}",
            segment.citation(),
        )
        if citation is None:
            return ()
        if isinstance(citation, QuoteCitation):
            (citation,) = await cite_words([citation.quote], context.signals)
        return (self.claim(context.signals, cue, citation, label=word, reading=suggests(word)),)

    def _say_once(self, kind: str, message: str) -> None:
        if kind not in self._said:
            self._said.add(kind)
            log.warning("The source %s %s.", self.name, message)


def _checked(given: object) -> Probabilities:
    if not isinstance(given, Mapping) or not given:
        raise ClipError(f"it gave {repr(given)[:40]}, and not {{label: probability}} or None")
    shares = {str(label): float(share) for label, share in given.items()}
    if not all(math.isfinite(share) and 0 <= share <= 1 + 1e-4 for share in shares.values()):
        raise ClipError("it gave probabilities that are not from 0 to 1")
    return shares


def _candidates_for(label: str, context: Context) -> list[str] | None:
    """Empty for an emotion that is not among the run's labels; None if it is not understood."""
    vocabulary, possible = context.vocabulary, context.retrieved.prior
    if found := [one for one in vocabulary.candidates_for(label) if one in possible]:
        return found
    if not (meaning := meaning_of(label)):
        return None
    each = (one for word in meaning.spelled_out() for one in vocabulary.candidates_for(word))
    return [one for one in dict.fromkeys(each) if one in possible]

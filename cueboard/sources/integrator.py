"""The integrator's own vote: a model reads the whole board, and the precedent's labels."""

from collections import Counter
from collections.abc import Sequence

from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import both
from cueboard.core.records import Modality
from cueboard.core.turns import called
from cueboard.scoring.lexicon import ADJECTIVES, emotions_asserted, family_of
from cueboard.scoring.probabilities import Probabilities, rounded
from cueboard.sources.board import Board, Claim
from cueboard.sources.context import Context
from cueboard.sources.model_source import ModelSource, in_labels
from cueboard.sources.source import Opinion, Reading

_EARLIER_SHOWN = 3


class Integrator(ModelSource):
    job = "weighs the other agents' evidence, and describes what the speaker feels"

    async def vote(self, context: Context) -> Opinion | None:
        found, own_words = await both(self._weigh(context), self._own_words(context))
        if not found:
            return None
        # Its own words share their family's probability with the head word.
        words = list(dict.fromkeys([*found, *own_words])) if own_words else []
        sizes = Counter(map(family_of, words))
        shares = {word: found.get(family_of(word), 0.0) / sizes[family_of(word)] for word in words}
        return in_labels(found, context.vocabulary, 1.0, rounded(shares))

    def behind(self, board: Board) -> list[Claim]:
        return [claim for claim in board if claim.odds]

    def told(self, reading: Reading) -> str:
        return f"the model reads the evidence as a whole as {reading.word}"

    async def _weigh(self, context: Context) -> Probabilities | None:
        prompts, options, signals = (
            context.asker.prompts,
            context.vocabulary.options,
            context.signals,
        )
        earlier = [
            ("the speaker" if signals.is_own(turn) else called(turn.speaker), turn.text)
            for turn in signals.earlier[-_EARLIER_SHOWN:]
        ]
        shown = notes(context.board, signals.transcript, context.retrieved.nearest_labels)
        known = (
            notes((), one.words) | {"face": [one.face], "voice": [one.voice], "earlier": []}
            for one in prompts.references
        )
        prompt, *references = (
            prompts.render("full/integrator", options=options, **values)
            for values in (shown | {"earlier": earlier}, *known)
        )
        return await context.asker.probabilities(self.role, prompt, options, references)

    async def _own_words(self, context: Context) -> list[str]:
        """The emotion words the model reaches for when it is offered no list."""
        if context.vocabulary.closed:
            return []
        shown = notes(context.board, context.signals.transcript)
        prompt = context.asker.prompts.render("full/impression", **shown)
        impression = await context.asker.prose(self.role, prompt, Prose(1, 64))
        return [word for word in emotions_asserted(impression or "") if word in ADJECTIVES]


INTEGRATOR = Integrator("integrator")


def notes(
    claims: Sequence[Claim], transcript: str, precedent: Sequence[str] = ()
) -> dict[str, object]:
    """The evidence under the names that prompts know it by."""

    def cues(about: Modality) -> list[str]:
        return list(dict.fromkeys(claim.cue for claim in claims if claim.about == about))

    return {
        "face": cues("picture"),
        "voice": cues("sound"),
        "words": transcript,
        "answers": [claim for claim in claims if claim.question],
        "precedent": precedent,
    }

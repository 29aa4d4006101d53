"""The lexical agent: reads the transcript, and cites a quotation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import both
from cueboard.core.messages import quoted_start
from cueboard.core.records import digest
from cueboard.core.sentences import split_sentences
from cueboard.core.turns import Turn
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.agent import Agent, as_cue, read_as
from cueboard.sources.board import Claim, QuoteCitation
from cueboard.sources.context import Context
from cueboard.sources.witness import Fault, Witness

if TYPE_CHECKING:
    from cueboard.media.signals import Signals

# A lone "Oh." says nothing without its neighbours. In UTF-8 a Chinese character counts as three.
_BYTES_A_CLAIM = 40
_MOST_CLAIMS = 4
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


class LexicalAgent(Agent):
    reads = "words"
    letter, cites = "L", QuoteCitation
    job = "reads emotion from the transcript"
    defects: ClassVar[Mapping[str, str]] = {"not_verbatim": "the quotation was not said"}

    def observe(self, signals: "Signals") -> list[Claim]:
        count = min(_MOST_CLAIMS, 1 + len(signals.transcript.encode()) // _BYTES_A_CLAIM)
        return [
            self.claim(signals, "the speaker says this", QuoteCitation(quote=quote))
            for quote in split_sentences(signals.transcript, count)
        ]

    async def claims(self, context: Context) -> list[Claim]:
        signals = context.signals
        observed = self.observe(signals)
        if signals.earlier and signals.transcript:
            # It is shown one earlier turn, so that its citation covers all that it rests on.
            before = cite_turn(signals.earlier[-1])
            observed.append(self.claim(signals, "the speaker's words follow these", before))
        return await self.read_all(observed, context)

    async def read(self, claim: Claim, context: Context) -> Claim | None:
        if claim.cites_earlier_turn:
            return await super().read(claim, context)
        prompt = context.asker.prompts.render("full/lexical_cue", words=_quote(claim))
        cue, found = await both(
            context.asker.prose(self.role, prompt, Prose(1, 72)),
            self.weigh(claim, context, context.vocabulary.options),
        )
        # A quotation needs no gloss to be evidence, so a malformed one does not cost the vote.
        return read_as(claim, found, cue=as_cue(cue) if cue else claim.cue) if found else None

    async def weigh(
        self, claim: Claim, context: Context, options: Sequence[str], question: str | None = None
    ) -> Probabilities | None:
        prompts, signals = context.asker.prompts, context.signals
        last = signals.earlier[-1] if claim.cites_earlier_turn else None
        asked = {
            "options": options,
            "question": question,
            "own": bool(last and signals.is_own(last)),
        }
        words = signals.transcript if last else _quote(claim)
        prompt = prompts.render("full/lexical", words=words, before=last and last.text, **asked)
        references = [
            prompts.render("full/lexical", words=one.words, before=last and one.before, **asked)
            for one in prompts.references
        ]
        return await context.asker.probabilities(self.role, prompt, options, references)

    def check(self, claim: Claim, witness: Witness) -> Iterator[Fault]:
        if not isinstance(cited := claim.citation, QuoteCitation):
            return
        words, place = witness.words, (cited.turn, cited.speaker)
        if cited.turn is not None:
            words = " … ".join(t.text for t in witness.earlier if (t.turn, t.speaker) == place)
        if not _is_verbatim(cited.quote, words):
            expected = f"words from {quoted_start(words)}"
            yield Fault("not_verbatim", expected, quoted_start(cited.quote))
        elif claim.hash != (true := digest(cited.quote)) and (claim.hash or cited.quote in words):
            yield Fault("hash_mismatch", true, claim.hash or "no hash")


LEXICAL = LexicalAgent("lexical")


def cite_turn(turn: Turn) -> QuoteCitation:
    return QuoteCitation(quote=turn.text, turn=turn.turn, speaker=turn.speaker)


def _quote(claim: Claim) -> str:
    assert isinstance(claim.citation, QuoteCitation)
    return claim.citation.quote


def _is_verbatim(quote: str, words: str) -> bool:
    """To the letter and the stop. Only the spacing and the style of quotation marks may differ."""
    quote, words = (" ".join(text.translate(_STRAIGHT).split()) for text in (quote, words))
    return bool(quote) and quote in words
